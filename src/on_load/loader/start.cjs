// One start of DSH: plan, serve, and leave a record for `status`. Whatever fails here, DSH goes on.

const { existsSync, writeFileSync } = require('node:fs')
const { basename, dirname } = require('node:path')
const { fileURLToPath } = require('node:url')
const { IS_PACKED, manifestIn, realPath } = require('./packages.cjs')
const { Patching, failed } = require('./patching.cjs')
const { modified, nameFor, shelve } = require('./shelf.cjs')

/** @import { Outcome } from './patching.cjs' */
/** @import { Settings } from './planner.cjs' */

/**
 * @typedef {object} Context What the loader uses of the Cordis context in which DSH evaluates our row.
 * @property {string} baseUrl The profile's folder.
 * @property {(...segments: string[]) => string} dshHomePath
 * @property {(service: string) => { installAnchor?: string } | undefined} get
 * @property {{ internal?: { loadCache?: Map<string, unknown> } }} loader
 */

/**
 * @typedef {object} Trial A start that only reports what each profile would get, and then ends the process.
 * @property {string[]} profiles
 * @property {string} report The file to write.
 */

class Start {
  /** @type {{ dsh: string, isElectron: boolean, version: string | null, profile: string, stamps: Record<string, number | null> }} */
  #facts
  #ctx
  #profile
  #hasWarned = false

  /**
   * @param {Context} ctx
   * @param {string} profile
   */
  constructor(ctx, profile) {
    this.#ctx = ctx
    this.#profile = profile
    const isElectron = 'electron' in process.versions
    const dsh = IS_PACKED ? process.execPath : entryScript()
    this.#facts = { dsh, isElectron, version: null, profile: basename(profile), stamps: {} }
  }

  /** @param {() => Settings} readSettings */
  prepare(readSettings) {
    const cli = this.#identify()
    const settings = readSettings()
    this.#stamp(settings.source, settings.program)
    if (!require('node:module').registerHooks) throw new Error(`Node ${process.version} has no module hooks`)
    if (entryScript().endsWith('.ts')) throw new Error('it runs from its TypeScript source, which takes --checkout')
    const patching = new Patching(settings, cli, this.#profile)
    const missed = this.#loaded().find(url => patching.overlay.has(url))
    if (missed) throw new Error(`it loaded ${fileURLToPath(missed)} before it came to our rows`)
    return patching
  }

  /** @param {Outcome} outcome */
  record(outcome) {
    return { ...this.#facts, ...outcome }
  }

  /** @param {Outcome} outcome */
  tell(outcome) {
    const name = nameFor(JSON.stringify([this.#facts.dsh, this.#facts.profile]))
    shelve(this.#ctx.dshHomePath('corepatch', 'starts'), `${name}.json`, JSON.stringify(this.record(outcome)))
    if (outcome.problem === null || this.#hasWarned) return
    this.#hasWarned = true
    const state = outcome.fixes.length > 0 ? 'only partly patched' : 'unpatched'
    console.error(`dsh-corepatch: DSH runs ${state}: ${outcome.problem}. See \`dsh-corepatch status --on-load\`.`)
  }

  /** @returns {string[]} The URL of each module so far. */
  #loaded() {
    return [...Map.prototype.keys.call(this.#ctx.loader.internal?.loadCache ?? new Map())]
  }

  /** @returns {string} The folder of DSH's command-line package. */
  #identify() {
    const anchor = this.#ctx.get('profileContext')?.installAnchor
    // Releases without that service may be started by a script that imports their command line.
    const bin = this.#loaded().findLast(url => url.endsWith('/lib/bin.js'))
    const cli = anchor ? realPath(dirname(anchor)) : dirname(dirname(bin ? fileURLToPath(bin) : entryScript()))
    this.#stamp(this.#facts.dsh)
    this.#facts.version = manifestIn(cli).version ?? null
    return cli
  }

  /**
   * A record speaks for the next start only while these files stay as they are.
   * @param {string[]} paths
   */
  #stamp(...paths) {
    for (const path of paths) this.#facts.stamps[path] = modified(path)
  }
}

function entryScript() {
  const script = process.argv[1] ?? ''
  return existsSync(script) ? realPath(script) : script
}

/**
 * @param {Context} ctx
 * @param {() => Settings} readSettings
 */
function patch(ctx, readSettings) {
  // DSH watches its patch files, so a running one evaluates a new row too.
  if (ctx.get('timer')) return console.error('dsh-corepatch: restart DSH to get the fix.')
  const start = new Start(ctx, fileURLToPath(ctx.baseUrl))
  try {
    start.prepare(readSettings).serve(outcome => start.tell(outcome))
  } catch (error) {
    start.tell(failed(error))
  }
}

/**
 * @param {Context} ctx
 * @param {() => Settings} readSettings
 * @param {Trial} trial
 */
function attempt(ctx, readSettings, { profiles, report }) {
  /** @type {(profile: string, judge: (patching: Patching) => Outcome) => object} */
  const recordOf = (profile, judge) => {
    const start = new Start(ctx, profile)
    try {
      return start.record(judge(start.prepare(readSettings)))
    } catch (error) {
      return start.record(failed(error))
    }
  }
  const ofProfiles = profiles.map(profile => recordOf(profile, patching => patching.outcome))
  // Last, since modules that are loaded cannot be planned for again.
  const ofInstall = recordOf(fileURLToPath(ctx.baseUrl), patching => patching.tryOut(`${report}.mjs`))
  writeFileSync(report, JSON.stringify([ofInstall, ...ofProfiles]))
  process.exit(0)
}

/**
 * The function that our rows call.
 * @param {(ctx: Context) => Settings} readSettings
 * @returns {(ctx: Context, trial?: Trial) => void}
 */
function loader(readSettings) {
  return (ctx, trial) => (trial ? attempt(ctx, () => readSettings(ctx), trial) : patch(ctx, () => readSettings(ctx)))
}

exports.loader = loader
