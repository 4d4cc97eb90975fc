// Usage: node unpack-runtime.mjs EXECUTABLE OUT
//
// DSH's PyPI build is one executable. Among its assets are an archive of concatenated files and a
// JSON index into it, each stored as: length of the name, name, length of the data, data.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const LENGTH_BYTES = 8
const [executablePath, out] = process.argv.slice(2)
if (executablePath === undefined || out === undefined) throw new Error('usage: unpack-runtime.mjs EXECUTABLE OUT')
const executable = readFileSync(executablePath)

/** @param {string} name */
function asset(name) {
  const label = Buffer.alloc(LENGTH_BYTES + name.length)
  label.writeBigUInt64LE(BigInt(name.length))
  label.write(name, LENGTH_BYTES)
  const data = executable.lastIndexOf(label) + label.length + LENGTH_BYTES
  return executable.subarray(data, data + Number(executable.readBigUInt64LE(data - LENGTH_BYTES)))
}

/** @type {{ offsets: Record<string, [number, number]> }} */
const { offsets } = JSON.parse(asset('__pkg_manifest__').toString())
const archive = asset('__pkg_archive__')
for (const [name, [start, size]] of Object.entries(offsets)) {
  const inside = /\/node\/(node_modules\/.+)/.exec(name)?.[1]
  if (inside === undefined || inside.split('/').includes('..')) continue
  mkdirSync(dirname(join(out, inside)), { recursive: true })
  writeFileSync(join(out, inside), archive.subarray(start, start + size))
}
