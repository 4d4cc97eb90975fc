// The binary for this machine. The package manager installs it as an optional dependency.

const { readFileSync } = require('node:fs')
const { join } = require('node:path')

/** @returns {string} */
function programPath() {
  // Windows on Arm runs x64 programs.
  const [arch, suffix] = process.platform === 'win32' ? ['x64', '.exe'] : [process.arch, '']
  const name = `dsh-corepatch-${process.platform}-${arch}`
  try {
    return require.resolve(`${name}/dsh-corepatch${suffix}`)
  } catch {
    const isBuilt = name in JSON.parse(readFileSync(join(__dirname, 'package.json'), 'utf8')).optionalDependencies
    throw new Error(
      isBuilt
        ? `the package ${name} is missing; install dsh-corepatch again, with its optional dependencies`
        : `there is no binary for ${process.platform} on ${arch}; build dsh-corepatch from its source`,
    )
  }
}

module.exports = { programPath }
