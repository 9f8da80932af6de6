const real = process.env.LAYBY_TEST_REAL === '1';

module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: [real ? '<rootDir>/test/real/**/*.test.ts' : '<rootDir>/test/**/*.test.ts'],
  testPathIgnorePatterns: real ? ['/node_modules/'] : ['/node_modules/', '<rootDir>/test/real/'],
  transform: { '\\.(ts|tsx|m?js)$': '@swc/jest' },
  // Node loads these ES modules with `require`, which Jest cannot.
  transformIgnorePatterns: ['/node_modules/(?!p-limit/|yocto-queue/)'],
  globalSetup: '<rootDir>/test/support/global-setup.js',
  testTimeout: 120_000,
  maxWorkers: 2,
};
