// What one DSH gets in one profile: a plan for its install, and for each other copy of a package that it loads.

const { writeFileSync } = require('node:fs')
const { dirname, join } = require('node:path')
const { fileURLToPath, pathToFileURL } = require('node:url')
const { Overlay } = require('./overlay.cjs')
const { Packages } = require('./packages.cjs')
const { Planner } = require('./planner.cjs')
const { Cache } = require('./shelf.cjs')

/** @import { Package } from './packages.cjs' */
/** @import { Settings } from './planner.cjs' */

/** @typedef {{ fixes: string[], problem: string | null }} Outcome */

class Patching {
  overlay = new Overlay()
  /** @type {Outcome} */
  outcome
  #planner
  #packages
  #installed
  #planned

  /**
   * @param {Settings} settings
   * @param {string} cli
   * @param {string} profile
   */
  constructor(settings, cli, profile) {
    const cache = new Cache(settings.cache)
    this.#planner = new Planner(settings, cache)
    this.#packages = new Packages(cli, this.#planner.interest(), cache)
    this.#installed = this.#packages.installed
    const copies = this.#packages.copiesIn(profile)
    this.#planned = new Set([...this.#installed, ...copies].map(({ dir }) => dir))

    let plan = this.#planner.plan(this.#installed, [])
    this.outcome = { fixes: plan.fixes, problem: plan.problem }
    if (copies.length > 0 && !this.#patch(copies)) {
      // A fix is whole or absent, so the install gives up what the profile's copies cannot take.
      plan = this.#planner.plan(this.#installed, [], this.outcome.fixes)
    }
    this.overlay.add(this.#installed, plan)
  }

  /** @param {(outcome: Outcome) => void} tell Hears the outcome now, and again whenever it gets worse. */
  serve(tell) {
    const watched = new Set()
    this.overlay.serve(url => {
      try {
        if (!this.#meet(url)) tell(this.outcome)
      } catch (error) {
        tell(failed(error))
      }
      // Node loads a module that failed again at each import, ours included.
      if (!this.overlay.has(url) || watched.has(url)) return
      watched.add(url)
      queueMicrotask(() => import(url).catch(error => tell(this.#withdraw(error))))
    })
    tell(this.outcome)
  }

  /**
   * Loads the install's patched packages as a start would, for a trial.
   * @param {string} importer An ES module to write, since a single executable's `require` passes by the hooks.
   */
  tryOut(importer) {
    const urls = this.#installed.map(({ dir }) => pathToFileURL(join(dir, 'lib', 'index.js')).href)
    writeFileSync(importer, urls.filter(url => this.overlay.has(url)).map(url => `import ${JSON.stringify(url)}\n`).join(''))
    this.overlay.serve(() => {})
    try {
      require(importer)
    } catch (error) {
      // Only `import` can load such a module, and a trial cannot wait for that.
      if (Object(error).code !== 'ERR_REQUIRE_ASYNC_MODULE') return this.#withdraw(error)
    }
    return this.outcome
  }

  /**
   * A recipe may fit a release that nobody has tried, and still break it. That must not cost more than one start.
   * @param {unknown} error
   * @returns {Outcome}
   */
  #withdraw(error) {
    // A file that cannot be read now may be readable next time.
    if ('syscall' in Object(error)) return failed(error)
    const outcome = failed(`the patched code did not load, so later starts go without it (${error})`)
    this.#planner.withdraw(outcome.problem)
    return outcome
  }

  /**
   * Patches the package of a module that is about to load, if the search did not come to it.
   * @param {string} url
   * @returns {boolean} Whether the outcome still holds.
   */
  #meet(url) {
    // This runs for each of DSH's thousand modules, so the cheapest tests come first.
    const at = url.lastIndexOf('/node_modules/') + '/node_modules/'.length
    if (!url.startsWith(`${this.#packages.scope}/`, at)) return true
    const name = url.slice(at, url.indexOf('/', at + this.#packages.scope.length + 1))
    if (!this.#packages.mayRead(name) || !url.startsWith('file:') || !url.startsWith('/lib/', at + name.length)) return true
    const dir = fileURLToPath(url.slice(0, at + name.length))
    const found = this.#planned.has(dir) ? undefined : this.#packages.at(name, dir)
    if (!found || this.#planned.has(found.dir)) return true
    this.#planned.add(found.dir)
    return this.#patch([found])
  }

  /**
   * @param {Package[]} copies
   * @returns {boolean} Whether they took every fix that the rest has.
   */
  #patch(copies) {
    if (this.outcome.fixes.length === 0) return true
    const plan = this.#planner.plan(copies, this.#installed, this.outcome.fixes)
    this.overlay.add(copies, plan)
    if (plan.problem === null) return true
    this.outcome = { fixes: plan.fixes, problem: `${plan.problem}, for the copies in ${dirname(copies[0]?.dir ?? '')}` }
    return false
  }
}

/**
 * @param {unknown} error
 * @returns {{ fixes: string[], problem: string }}
 */
function failed(error) {
  return { fixes: [], problem: String(error instanceof Error ? error.message : error).replace(/\n.*/s, '') }
}

exports.Patching = Patching
exports.failed = failed
