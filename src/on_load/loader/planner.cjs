// Asking our binary for plans, and keeping its answers by the hash of all that they depend on.

const { createHash } = require('node:crypto')
const { statSync } = require('node:fs')
const { filesOf } = require('./packages.cjs')

/** @import { Interest, Package } from './packages.cjs' */
/** @import { Cache } from './shelf.cjs' */

/**
 * @typedef {object} Settings
 * @property {string} program Our binary.
 * @property {string[]} patches Folders of the user's own recipes, each named by the hash of its content.
 * @property {string[] | undefined} fixes The selection, unless it is the default one.
 * @property {string} cache
 * @property {string} source The file that these settings came from.
 */

/**
 * @typedef {object} Plan
 * @property {string[]} fixes Those that the packages have once `files` are served.
 * @property {string | null} problem Why a selected fix is not among them.
 * @property {Record<string, Record<string, string>>} files The new text, by package and relative URL.
 */

/** A plan takes a tenth of a second, but a virus scanner may hold a new binary for several seconds. */
const TIME_LIMIT_SECONDS = 20

class Planner {
  #settings
  #cache
  /** @type {Error | undefined} A binary that has failed is not waited for again. */
  #failure
  /** @type {string[]} The key of each plan that was given out. */
  #keys = []

  /**
   * @param {Settings} settings
   * @param {Cache} cache
   */
  constructor(settings, cache) {
    this.#settings = settings
    this.#cache = cache
  }

  /** @returns {Interest} */
  interest() {
    const key = this.#identity()
    return this.#cache.get(key) ?? this.#cache.set(key, this.#ask({ question: 'interest' }))
  }

  /**
   * @param {Package[]} targets The packages to patch.
   * @param {Package[]} context Others, which are only read.
   * @param {string[]} [fixes]
   * @returns {Plan}
   */
  plan(targets, context, fixes = this.#settings.fixes) {
    const others = context.filter(other => targets.every(({ name }) => name !== other.name))
    const packages = [...targets, ...others].map(each => ({
      name: each.name,
      editable: targets.includes(each),
      files: filesOf(each),
    }))
    const inputs = createHash('sha256')
    for (const { name, editable, files } of packages) {
      for (const [path, bytes] of files) inputs.update(`${name} ${editable} ${path} ${bytes.length}\n`).update(bytes)
    }
    const key = JSON.stringify([this.#identity(), fixes, inputs.digest('hex')])
    this.#keys.push(key)
    const request = () => ({ question: 'plan', fixes, packages: packages.map(each => ({ ...each, files: asText(each.files) })) })
    return this.#cache.get(key) ?? this.#cache.set(key, this.#ask(request()))
  }

  /**
   * Makes later starts go without the plans that this one got, until DSH or the recipes change.
   * @param {string} problem
   */
  withdraw(problem) {
    for (const key of this.#keys) this.#cache.set(key, { fixes: [], problem, files: {} })
  }

  /** The built-in recipes are part of the binary. */
  #identity() {
    const { program, patches } = this.#settings
    const { size, mtimeMs } = statSync(program)
    return JSON.stringify([program, size, mtimeMs, patches])
  }

  /** @param {object} request */
  #ask(request) {
    if (this.#failure) throw this.#failure
    const { program, patches } = this.#settings
    const { error, status, signal, stdout, stderr } = require('node:child_process').spawnSync(
      program,
      ['plan', ...patches.flatMap(dir => ['--patches', dir])],
      {
        input: JSON.stringify(request),
        encoding: 'utf8',
        maxBuffer: Infinity,
        timeout: TIME_LIMIT_SECONDS * 1000,
        killSignal: 'SIGKILL',
        windowsHide: true,
      },
    )
    if (status === 0) return JSON.parse(stdout)
    const isLate = error && 'code' in error && error.code === 'ETIMEDOUT'
    const cause = stderr?.split('\n')[0] || signal || (status === null ? error?.message : `exit code ${status}`)
    const how = isLate ? `gave no answer in ${TIME_LIMIT_SECONDS} seconds` : `failed (${cause})`
    this.#failure = new Error(`${program} ${how}`)
    throw this.#failure
  }
}

/** @param {[string, Buffer][]} files */
function asText(files) {
  return Object.fromEntries(files.map(([path, bytes]) => [path, String(bytes)]))
}

exports.Planner = Planner
