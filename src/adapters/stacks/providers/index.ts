import type { ProviderName } from '../../../domain/lease/lease';
import type { Provider } from '../provider';
import { command } from './command';
import { compose } from './compose';
import { supabase } from './supabase';

export const providers: Record<ProviderName, Provider> = { command, compose, supabase };
