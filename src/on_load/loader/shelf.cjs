// Folders of small files that any number of DSH processes may write at once.

const { hash } = require('node:crypto')
const { mkdirSync, readFileSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } = require('node:fs')
const { join } = require('node:path')

/** Enough for a dozen versions of DSH. */
const KEPT = 48

/**
 * Writes a whole file, or nothing: a home that is read-only or full only costs the next start some time.
 * @param {string} dir
 * @param {string} name
 * @param {string} text
 */
function shelve(dir, name, text) {
  const draft = join(dir, `${name}.${process.pid}.draft`)
  try {
    mkdirSync(dir, { recursive: true, mode: 0o755 })
    writeFileSync(draft, text, { mode: 0o644 })
    renameSync(draft, join(dir, name))
    dropOldest(dir)
  } catch {
    // A draft that is left behind is dropped in its turn.
  }
}

/** @param {string} dir */
function dropOldest(dir) {
  const names = readdirSync(dir)
  if (names.length <= KEPT) return
  const files = names.map(name => join(dir, name)).map(path => ({ path, written: statSync(path).mtimeMs }))
  for (const { path } of files.sort((a, b) => b.written - a.written).slice(KEPT)) rmSync(path, { force: true })
}

/** JSON by key. An entry starts with its own hash, so a damaged one is never used. */
class Cache {
  #dir

  /** @param {string} dir */
  constructor(dir) {
    this.#dir = dir
  }

  /** @param {string} key */
  get(key) {
    try {
      const entry = readFileSync(join(this.#dir, nameFor(key)))
      const body = entry.subarray(entry.indexOf('\n') + 1)
      return entry.indexOf(hash('sha256', body)) === 0 ? JSON.parse(String(body)) : undefined
    } catch {
      return undefined
    }
  }

  /**
   * @template T
   * @param {string} key
   * @param {T} value
   */
  set(key, value) {
    const body = JSON.stringify(value)
    shelve(this.#dir, nameFor(key), `${hash('sha256', body)}\n${body}`)
    return value
  }
}

/** @param {string} key */
function nameFor(key) {
  return hash('sha256', key).slice(0, 32)
}

/**
 * When a file last changed, in whole milliseconds.
 * @param {string} path
 */
function modified(path) {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false })
  return stats ? Number(stats.mtimeMs) : null
}

exports.Cache = Cache
exports.modified = modified
exports.nameFor = nameFor
exports.shelve = shelve
