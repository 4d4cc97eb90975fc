// Folders of small files that any number of DSH processes may write at once.

const { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } = require('node:fs')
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

module.exports = { shelve }
