// Finding DSH's packages from inside its own process, which is the only place where a packed DSH shows them.

const { existsSync, readFileSync, readdirSync, realpathSync } = require('node:fs')
const { basename, dirname, join } = require('node:path')

/**
 * @typedef {object} Package
 * @property {string} name Its npm name.
 * @property {string} dir Its real folder.
 * @property {boolean} forBrowser Whether DSH sends its code to the web client.
 */

/**
 * @typedef {object} Interest The packages that a plan reads, by their names less the prefix.
 * @property {string[]} packages
 * @property {string} anchor Whatever depends on this one is read too.
 */

/** The package by which DSH's prefix is known, whatever a fork calls itself. */
const BOOT_PACKAGE = 'app-boot'

/** @param {string} dir */
function manifestIn(dir) {
  return JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8').trim())
}

/**
 * A single executable holds no links, and the `realpath` of some gives a path that leads nowhere.
 * @param {string} path
 */
function realPath(path) {
  return 'pkg' in process && /^(\w:)?[\\/]snapshot[\\/]/.test(path) ? path : realpathSync(path)
}

class Packages {
  /** @type {Map<string, { found?: Package, leadsOn: boolean }>} */
  #inspected = new Map()
  #wanted
  #anchor

  /**
   * @param {string} cli The folder of DSH's command-line package.
   * @param {Interest} interest
   */
  constructor(cli, { packages, anchor }) {
    const boot = Object.keys(manifestIn(cli).dependencies ?? {}).find(name => name.endsWith(`-${BOOT_PACKAGE}`))
    if (!boot) throw new Error(`${cli} is not DSH's own package`)
    this.cli = cli
    this.prefix = boot.slice(0, -BOOT_PACKAGE.length)
    this.scope = dirname(boot)
    this.#wanted = new Set(packages.map(name => this.prefix + name))
    this.#anchor = `"${this.prefix}${anchor}"`
  }

  /** The nearest copy of each package. pnpm shows a package only its own dependencies, so the search spreads. */
  installed() {
    /** @type {Package[]} */
    const packages = []
    const [met, searched, queue] = [new Set(), new Set(), [this.cli]]
    for (const from of queue) {
      for (const modules of modulesAbove(from).filter(dir => !searched.has(dir))) {
        searched.add(modules)
        for (const name of this.#namesIn(modules).filter(name => !met.has(name))) {
          met.add(name)
          const dir = join(modules, name)
          const { found, leadsOn } = this.#inspect(name, dir)
          if (found) packages.push(found)
          if (leadsOn) queue.push(found?.dir ?? realPath(dir))
        }
      }
    }
    return packages
  }

  /**
   * The copies that plugins have brought into a profile, which win over the install's.
   * @param {string} profile
   */
  copiesIn(profile) {
    const modules = join(profile, 'node_modules')
    const found = this.#namesIn(modules).flatMap(name => this.at(name, join(modules, name)) ?? [])
    return found.filter(({ dir }) => dir.startsWith(realPath(modules)))
  }

  /**
   * The package in `dir`, if a plan reads it.
   * @param {string} name
   * @param {string} dir
   */
  at(name, dir) {
    return this.#inspect(name, dir).found
  }

  /** @param {string} modules */
  #namesIn(modules) {
    const scope = join(modules, this.scope)
    return existsSync(scope) ? readdirSync(scope).map(folder => `${this.scope}/${folder}`) : []
  }

  /**
   * @param {string} name
   * @param {string} dir
   */
  #inspect(name, dir) {
    const facts = this.#inspected.get(dir) ?? this.#read(name, dir)
    this.#inspected.set(dir, facts)
    return facts
  }

  /**
   * Few of some two hundred manifests matter, so most are never parsed.
   * @param {string} name
   * @param {string} dir
   */
  #read(name, dir) {
    let text
    try {
      text = readFileSync(join(dir, 'package.json'), 'utf8')
    } catch {
      return { leadsOn: false }
    }
    // A proxy that a packed DSH leaves in the home has a manifest, and no code.
    const isRead = (this.#wanted.has(name) || text.includes(this.#anchor)) && existsSync(join(dir, 'lib'))
    if (!isRead) return { leadsOn: text.includes('"bundle":') }
    return { found: { name, dir: realPath(dir), forBrowser: 'client' in (JSON.parse(text.trim()).dsh ?? {}) }, leadsOn: true }
  }
}

/**
 * Where a package finds its dependencies, short of leaving the install.
 * @param {string} dir
 */
function modulesAbove(dir) {
  const found = [join(dir, 'node_modules')]
  for (let above = dirname(dir); above !== dirname(above); above = dirname(above)) {
    if (basename(above) === 'node_modules') found.push(above)
  }
  return found
}

/**
 * A package's manifest and built code, by path.
 * @param {Package} found
 * @returns {[string, Buffer][]}
 */
function filesOf({ dir }) {
  const code = readdirSync(join(dir, 'lib')).filter(name => name.endsWith('.js')).map(name => `lib/${name}`)
  return ['package.json', ...code.sort()].map(path => [path, readFileSync(join(dir, path))])
}

module.exports = { Packages, filesOf, manifestIn, realPath }
