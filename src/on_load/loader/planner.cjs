// Asking our binary for plans, and keeping its answers by the hash of all that they depend on.

const { createHash, hash } = require('node:crypto')
const { readFileSync, statSync } = require('node:fs')
const { join } = require('node:path')
const { filesOf } = require('./packages.cjs')
const { shelve } = require('./shelf.cjs')

/** @import { Interest, Package } from './packages.cjs' */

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
 * @property {Record<string, Record<string, string>>} files The new text, by package and path.
 */

/** A plan takes a tenth of a second, but a virus scanner may hold a new binary for several seconds. */
const TIME_LIMIT_SECONDS = 20

class Planner {
  #settings
  /** @type {Error | undefined} A binary that has failed is not waited for again. */
  #failure
  /** @type {string[]} The cache entry of each plan that was given out. */
  #entries = []

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings
  }

  /** @returns {Interest} */
  interest() {
    return this.#answer(nameOf(this.#key()), () => ({ question: 'interest' }))
  }

  /**
   * @param {Package[]} targets The packages to patch.
   * @param {Package[]} context Others, which are only read.
   * @param {string[]} [fixes]
   * @returns {Plan}
   */
  plan(targets, context, fixes = this.#settings.fixes) {
    const others = context.filter(other => targets.every(({ name }) => name !== other.name))
    const packages = [...targets, ...others].map(each => ({ name: each.name, editable: targets.includes(each), files: filesOf(each) }))
    const key = this.#key().update(JSON.stringify([fixes]))
    for (const { name, editable, files } of packages) {
      for (const [path, bytes] of files) key.update(JSON.stringify([name, editable, path, bytes.length])).update(bytes)
    }
    const asText = (/** @type {[string, Buffer][]} */ files) => Object.fromEntries(files.map(([path, bytes]) => [path, String(bytes)]))
    const entry = nameOf(key)
    this.#entries.push(entry)
    return this.#answer(entry, () => ({ question: 'plan', fixes, packages: packages.map(each => ({ ...each, files: asText(each.files) })) }))
  }

  /**
   * Makes later starts go without the plans that this one got, until DSH or the recipes change.
   * @param {string} problem
   */
  withdraw(problem) {
    for (const entry of this.#entries) this.#keep(entry, JSON.stringify({ fixes: [], problem, files: {} }))
  }

  /** The built-in recipes are part of the binary. */
  #key() {
    const { program, patches } = this.#settings
    const { size, mtimeMs } = statSync(program)
    return createHash('sha256').update(JSON.stringify([program, size, mtimeMs, patches]))
  }

  /**
   * @param {string} name
   * @param {() => object} request
   */
  #answer(name, request) {
    try {
      const entry = readFileSync(join(this.#settings.cache, name))
      const body = entry.subarray(entry.indexOf('\n') + 1)
      if (entry.indexOf(hash('sha256', body)) === 0) return JSON.parse(String(body))
    } catch {
      // Not cached yet.
    }
    const body = this.#run(request())
    const answer = JSON.parse(body)
    this.#keep(name, body)
    return answer
  }

  /**
   * An entry starts with its own hash, so a damaged one is never served.
   * @param {string} name
   * @param {string} body
   */
  #keep(name, body) {
    shelve(this.#settings.cache, name, `${hash('sha256', body)}\n${body}`)
  }

  /** @param {object} request */
  #run(request) {
    if (this.#failure) throw this.#failure
    const { program, patches } = this.#settings
    const { error, status, signal, stdout, stderr } = require('node:child_process').spawnSync(
      program,
      ['plan', ...patches.flatMap(dir => ['--patches', dir])],
      { input: JSON.stringify(request), encoding: 'utf8', timeout: TIME_LIMIT_SECONDS * 1000, killSignal: 'SIGKILL', maxBuffer: Infinity, windowsHide: true },
    )
    if (status === 0 && stdout.startsWith('{')) return stdout
    const isLate = error && 'code' in error && error.code === 'ETIMEDOUT'
    const how = isLate ? `gave no answer in ${TIME_LIMIT_SECONDS} seconds` : `failed (${stderr?.split('\n')[0] || signal || (status === null ? error?.message : `exit code ${status}`)})`
    this.#failure = new Error(`${program} ${how}`)
    throw this.#failure
  }
}

/** @param {import('node:crypto').Hash} key */
function nameOf(key) {
  return key.digest('hex').slice(0, 32)
}

module.exports = { Planner }
