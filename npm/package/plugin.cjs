// The loader as a DSH plugin, with the default fixes. Its folder is the package manager's, so it caches in the home.

const { loader } = require('./loader/start.cjs')
const { programPath } = require('./program.cjs')

module.exports = loader(ctx => ({
  program: programPath(),
  fixes: undefined,
  patches: [],
  cache: ctx.dshHomePath('corepatch', 'cache'),
  source: __filename,
}))
