#!/usr/bin/env node
// `npx dsh-corepatch …`

const { spawn } = require('node:child_process')
const { signals } = require('node:os').constants
const { programPath } = require('./program.cjs')

const MISSING_PREREQUISITE = 2

/** @param {unknown} error */
function fail(error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`)
  process.exit(MISSING_PREREQUISITE)
}

try {
  const child = spawn(programPath(), process.argv.slice(2), { stdio: 'inherit' })
  child.on('error', fail)
  child.on('exit', (code, signal) => process.exit(signal ? 128 + signals[signal] : code))
  // The terminal sends Ctrl-C to the program too, which then needs time to clean up.
  process.on('SIGINT', () => {})
  process.on('SIGTERM', () => child.kill())
} catch (error) {
  fail(error)
}
