// The loader as `apply --on-load` installs it: all that it needs lies beside it, wherever the home goes.

const { readFileSync } = require('node:fs')
const { join } = require('node:path')
const { loader } = require('./start.cjs')

module.exports = loader(() => {
  const beside = (/** @type {string} */ name) => join(__dirname, name)
  const source = beside('settings.json')
  /** @type {{ program: string, fixes: string[], patches: { copy: string }[] }} */
  const { program, fixes, patches } = JSON.parse(readFileSync(source, 'utf8'))
  return { program: beside(program), fixes, patches: patches.map(({ copy }) => beside(copy)), cache: beside('cache'), source }
})
