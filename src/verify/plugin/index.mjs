// Loaded into the DSH under test, which it lets `verify` drive: one JSON request per line of stdin, one answer each.
import { createInterface } from 'node:readline'
import { neighbours } from './neighbours.mjs'
import { probes } from './probes.mjs'
import { recorder } from './recorder.mjs'
import { user } from './user.mjs'

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import {} from '@deepseek-ai/cordis-plugin-loader' */

/**
 * @typedef {object} Host What the parts of this plugin share.
 * @property {Context} ctx
 * @property {string} prefix How the names of DSH's packages start, which a fork may have changed.
 * @property {(name: string) => Promise<any>} load Imports one of them as a row of the profile would.
 * @property {(message: object) => void} tell
 */

export const name = 'verify'
export const inject = ['agents', 'agentDefaultModel', 'commands', 'loader', 'sessions', 'systemPrompt', 'tools']

/**
 * @param {Context} ctx
 * @param {{ mount: string[] }} config Packages of DSH to add to the profile.
 */
export function apply(ctx, { mount }) {
  // Not awaited, since the loader settles only once this function has returned.
  serve(ctx, mount).catch((error) => {
    console.error(error)
    process.exit(1)
  })
}

/**
 * @param {Context} ctx
 * @param {string[]} mount
 */
async function serve(ctx, mount) {
  const host = hostOf(ctx)
  for (const name of mount) await ctx.plugin((await host.load(name)).default, {})
  await ctx.loader.await()
  const { agentOf, ...userRequests } = user(host, neighbours(host))
  const { release, ...probeRequests } = await probes(host, agentOf)
  /** @type {Record<string, (request: any) => unknown>} */
  const requests = { ...userRequests, ...probeRequests, records: recorder(host) }
  host.tell({ answer: { Ok: await release() } })
  const lines = createInterface({ input: process.stdin })
  lines.on('line', async (line) => {
    const request = JSON.parse(line)
    try {
      host.tell({ answer: { Ok: await requests[request.op]?.(request) ?? null } })
    } catch (error) {
      host.tell({ answer: { Err: String(error) } })
    }
  })
  // However `verify` ends, DSH does not outlive it.
  lines.on('close', () => process.exit(0))
}

/**
 * @param {Context} ctx
 * @returns {Host}
 */
function hostOf(ctx) {
  const row = [...ctx.loader.entries()].find(entry => entry.options.id === 'sandbox-policy')
  if (row === undefined) throw new Error('this DSH has no sandbox-policy row')
  const prefix = row.options.name.replace(/sandbox-policy$/, '')
  return {
    ctx,
    prefix,
    load: async name => row.parent.tree.import(prefix + name),
    tell: message => void process.stdout.write(`\nverify ${JSON.stringify(message)}\n`),
  }
}
