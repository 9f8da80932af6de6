// Schemas for the values in a condition, which all arrive as text.
import { z } from 'zod';
import { word } from '../../../config/fields';

export const anId = z.string().max(200);

export const wholeNumber = z
  .string()
  .regex(/^[1-9]\d{0,8}$/, 'give a whole number from 1')
  .transform(Number);

export const yesOrNo = word(['true', 'false']).transform((value) => value === 'true');
