// Finding DSH's packages from inside its own process, which is the only place where a packed DSH shows them.

const { existsSync, readFileSync, readdirSync, realpathSync } = require('node:fs')
const { basename, dirname, join } = require('node:path')
const { modified } = require('./shelf.cjs')

/** @import { Cache } from './shelf.cjs' */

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

/**
 * @typedef {object} Survey
 * @property {Package[]} packages The nearest copy of each package that a plan reads.
 * @property {string[]} others The names of the rest.
 * @property {[string, number | null][]} stamps Each folder that was listed. A package manager's work changes it.
 */

/** Whether DSH's packages lie inside its executable or an archive. */
const IS_PACKED = 'pkg' in process || 'electron' in process.versions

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
  #wanted
  #anchor
  #others

  /**
   * @param {string} cli The folder of DSH's command-line package.
   * @param {Interest} interest
   * @param {Cache} cache
   */
  constructor(cli, interest, cache) {
    const { version, dependencies = {} } = manifestIn(cli)
    const boot = Object.keys(dependencies).find(name => name.endsWith(`-${BOOT_PACKAGE}`))
    if (!boot) throw new Error(`${cli} is not DSH's own package`)
    const prefix = boot.slice(0, -BOOT_PACKAGE.length)
    this.scope = dirname(boot)
    this.#wanted = new Set(interest.packages.map(name => prefix + name))
    this.#anchor = `"${prefix}${interest.anchor}"`

    // Reading some two hundred manifests would be half of the loader's time.
    const key = JSON.stringify([cli, version, interest, IS_PACKED && modified(process.execPath)])
    /** @type {Survey | undefined} */
    const known = cache.get(key)
    const isCurrent = known?.stamps.every(([dir, then]) => modified(dir) === then)
    const { packages, others } = known && isCurrent ? known : cache.set(key, this.#survey(cli))
    this.installed = packages
    this.#others = new Set(others)
  }

  /**
   * pnpm shows a package only its own dependencies, so the search spreads through the bundles and what it finds.
   * @param {string} cli
   */
  #survey(cli) {
    /** @type {Survey} */
    const survey = { packages: [], others: [], stamps: [] }
    const [met, searched, queue] = [new Set(), new Set(), [cli]]
    for (const from of queue) {
      for (const modules of modulesAbove(from).filter(dir => !searched.has(dir))) {
        searched.add(modules)
        if (!IS_PACKED) survey.stamps.push([join(modules, this.scope), modified(join(modules, this.scope))])
        for (const name of this.#namesIn(modules).filter(name => !met.has(name))) {
          met.add(name)
          const { found, isBundle } = this.#read(name, join(modules, name))
          if (found) survey.packages.push(found)
          else survey.others.push(name)
          if (found || isBundle) queue.push(realPath(join(modules, name)))
        }
      }
    }
    return survey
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
    return this.mayRead(name) ? this.#read(name, dir).found : undefined
  }

  /** @param {string} name */
  mayRead(name) {
    return !this.#others.has(name)
  }

  /** @param {string} modules */
  #namesIn(modules) {
    const scope = join(modules, this.scope)
    return existsSync(scope) ? readdirSync(scope).map(folder => `${this.scope}/${folder}`) : []
  }

  /**
   * @param {string} name
   * @param {string} dir
   * @returns {{ found?: Package, isBundle?: boolean }}
   */
  #read(name, dir) {
    // A proxy that a packed DSH leaves in the home has no code.
    if (!existsSync(join(dir, 'lib')) || !existsSync(join(dir, 'package.json'))) return {}
    const text = readFileSync(join(dir, 'package.json'), 'utf8')
    if (!this.#wanted.has(name) && !text.includes(this.#anchor)) return { isBundle: text.includes('"bundle":') }
    return { found: { name, dir: realPath(dir), forBrowser: 'client' in (manifestIn(dir).dsh ?? {}) } }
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

exports.IS_PACKED = IS_PACKED
exports.Packages = Packages
exports.filesOf = filesOf
exports.manifestIn = manifestIn
exports.realPath = realPath
