// Found once, so that no test home needs a copy of the binary.
module.exports = async () => {
  process.env.LAYBY_TEST_TEMPORAL ??= await require('../../dist/daemon/server/binary.js').provideTemporal();
};
