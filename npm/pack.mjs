// Assembles the npm packages from built binaries, and packs them. It publishes nothing.
//
//   node npm/pack.mjs OUT_DIR RUST_TARGET=BINARY...

import { execSync } from 'node:child_process'
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'

/** @typedef {{ name: string, os: string, cpu: string[], libc: string[] | undefined, binary: string }} Platform */

const ROOT = join(import.meta.dirname, '..')
/** @type {Record<string, string>} */
const NODE_NAMES = { x86_64: 'x64', aarch64: 'arm64', linux: 'linux', darwin: 'darwin', windows: 'win32' }

/**
 * @param {string} argument
 * @returns {Platform}
 */
function platformOf(argument) {
  const [, target = '', binary] = /^([^=]+)=(.+)$/s.exec(argument) ?? []
  const [arch, os] = target.split('-').flatMap(part => NODE_NAMES[part] ?? [])
  if (!arch || !os || !binary) throw new Error(`expected a known RUST_TARGET=BINARY, and got ${argument}`)
  const cpu = os === 'win32' ? ['x64', 'arm64'] : [arch]
  return { name: `dsh-corepatch-${os}-${arch}`, os, cpu, libc: target.endsWith('linux-gnu') ? ['glibc'] : undefined, binary }
}

/**
 * @param {string} out
 * @param {object} manifest
 * @param {(dir: string) => void} fill
 */
function pack(out, manifest, fill) {
  const dir = mkdtempSync(join(tmpdir(), 'dsh-corepatch-npm-'))
  try {
    fill(dir)
    cpSync(join(ROOT, 'LICENSE'), join(dir, 'LICENSE'))
    writeFileSync(join(dir, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
    // On Windows npm takes a shell, so the folder goes by the environment and needs no quoting.
    const env = { ...process.env, npm_config_pack_destination: out }
    console.log(join(out, execSync('npm pack --silent', { cwd: dir, env, encoding: 'utf8' }).trim()))
  } finally {
    rmSync(dir, { recursive: true })
  }
}

const [given, ...binaries] = process.argv.slice(2)
if (!given || binaries.length === 0) throw new Error('usage: node npm/pack.mjs OUT_DIR RUST_TARGET=BINARY...')
const [out, platforms] = [resolve(given), binaries.map(platformOf)]
const version = /^version = "(.+)"/m.exec(readFileSync(join(ROOT, 'Cargo.toml'), 'utf8'))?.[1]
const main = JSON.parse(readFileSync(join(ROOT, 'npm/package/package.json'), 'utf8'))
mkdirSync(out, { recursive: true })

for (const { name, os, cpu, libc, binary } of platforms) {
  const description = `The dsh-corepatch binary for ${os} on ${cpu.join(' and ')}`
  pack(out, { name, version, description, license: main.license, os: [os], cpu, libc, preferUnplugged: true }, dir => {
    const copy = join(dir, os === 'win32' ? 'dsh-corepatch.exe' : 'dsh-corepatch')
    cpSync(binary, copy, { dereference: true })
    chmodSync(copy, 0o755)
  })
}

const optionalDependencies = Object.fromEntries(platforms.map(({ name }) => [name, version]))
pack(out, { ...main, version, optionalDependencies }, dir => {
  cpSync(join(ROOT, 'npm/package'), dir, { recursive: true })
  cpSync(join(ROOT, 'src/on_load/loader'), join(dir, 'loader'), { recursive: true, filter: path => basename(path) !== 'home.cjs' })
  cpSync(join(ROOT, 'README.md'), join(dir, 'README.md'))
})
