// Both behaviour tables on the real packages of a build that has no headless profile.
// Run it from the folder that holds the build's node_modules.
import assert from 'node:assert/strict'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { Context } from '@deepseek-ai/cordis'

const MODES = ['read-only', 'workspace-write', 'danger-full-access']
const ADVICE = 'without sandbox_permissions and justification'
const POLICIES = MODES.flatMap(mode => ['ask', 'never'].map(approval => ({ mode, approval })))
const signal = new AbortController().signal
let calls = 0

async function compose(t, { mode, approval }, { presentation = 'native', shell = 'bash' } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'dsh-in-process-'))
  const ctx = new Context()
  const config = { 'tools': { mode: presentation }, 'sandbox-policy': { mode }, 'user-approval': { policy: approval }, 'agent-loop': { agents: [] } }
  const packages = `llm session session-projection system-prompt tools agent agent-loop sandbox-policy user-approval subprocess-local
    sandbox-local ${shell}-sandbox shell-env fs-sandbox working-directory ptc-runtime-node jobs-local tool-jobs tool-${shell} tool-fs`
  for (const name of packages.split(/\s+/)) {
    const plugin = await import(`@deepseek-ai/dsh-${name}`)
    await ctx.plugin(plugin.default ?? plugin, config[name] ?? {})
  }
  t.after(async () => {
    await ctx.fiber.dispose()
    rmSync(cwd, { recursive: true })
  })
  const prompts = []
  ctx.on('approval/request', async ({ reason }) => {
    prompts.push(reason)
    return reason.includes('unwelcome') ? 'rejected' : 'allowed-once'
  })
  const create = async (sessionId, options = {}) => (await ctx.agents.create({ sessionId, ...options, meta: { cwd, ...options.meta } })).agent
  const agent = await create('main')
  agent.session.append('turn/start', { turn: 1 })
  const call = async (name, args) => {
    const result = await ctx.tools.execute({ callId: `call-${calls++}`, name, arguments: args, agent, signal })
    return result.content.map(block => block.text).join('')
  }
  const assemble = (who = agent) => ctx.systemPrompt.assemble({ agent: who, scope: who })
  return { ctx, cwd, agent, prompts, create, call, assemble }
}

const grantable = ({ mode, approval }) => approval === 'ask' ? MODES.slice(MODES.indexOf(mode) + 1) : []
const shown = policy => grantable(policy).length === 0 ? undefined : ['use_default', ...grantable(policy)]
const enumOf = (assembly, name) => assembly.tools.find(tool => tool.name === name).parameters.properties.sandbox_permissions?.enum

/** Each way of changing a file from "before" to "after": the tool and its arguments. */
const WAYS = {
  bash: (file, fields) => ['bash', { description: 'Change', command: `echo after > ${file}`, ...fields }],
  pwsh: (file, fields) => ['pwsh', { description: 'Change', command: `Set-Content ${file} after`, ...fields }],
  write: (file, fields) => ['write', { file_path: file, content: 'after', ...fields }],
  edit: (file, fields) => ['edit', { file_path: file, old_string: 'before', new_string: 'after', ...fields }],
  run_code: (file, fields) => program(`(await import('node:fs')).writeFileSync('${file}', 'after')`, fields),
  nested: (file, fields) => program(`await tools.write(${JSON.stringify(WAYS.write(file, fields)[1])})`),
}
const program = (code, fields) => ['run_code', { description: 'Change', code, ...fields }]

/** Each pair of fields with what it must get under `policy`. */
function table({ mode, approval }) {
  const ask = (sandbox_permissions, justification = 'It needs to.') => ({ sandbox_permissions, justification })
  const nothing = [{}, ask(null, null), ask(' ', ''), { justification: 'Why not.' }, ask('use_default', ''), ask(mode), { sandbox_permissions: mode }]
  const position = MODES.indexOf(mode)
  return [
    ...nothing.map(fields => [fields, 'runs']),
    ...MODES.slice(0, position).map(narrower => [ask(narrower), 'is unnecessary']),
    ...['require_escalated', 2].map(word => [ask(word), mode === 'danger-full-access' ? 'runs' : 'is not a sandbox mode']),
    ...MODES.slice(position + 1).flatMap(wider => [
      [ask(wider, ' '), 'invalid justification'],
      [ask(wider), approval === 'ask' ? 'granted' : 'approvals are off'],
      [ask(wider, 'unwelcome'), approval === 'ask' ? 'the user rejected' : 'approvals are off'],
    ]),
  ]
}

async function checkCalls({ cwd, prompts, call }, policy, way) {
  for (const [fields, expected] of table(policy)) {
    const file = `${calls}.txt`
    writeFileSync(join(cwd, file), 'before')
    const text = await call(...WAYS[way](file, fields))
    const about = `${way} ${JSON.stringify(fields)}: ${text}`
    const isDenied = expected === 'runs' && policy.mode === 'read-only'
    assert.equal(readFileSync(join(cwd, file), 'utf8').includes('after'), ['runs', 'granted'].includes(expected) && !isDenied, about)
    assert.equal(prompts.splice(0).length, ['granted', 'the user rejected'].includes(expected) ? 1 : 0, about)
    if (isDenied) {
      assert.match(text, /denied/, about)
      assert.equal(/escalation/.test(text), policy.approval === 'ask', about)
    } else if (!['runs', 'granted'].includes(expected)) {
      assert.ok(text.includes(expected), about)
      assert.equal(text.includes(ADVICE), expected !== 'the user rejected', about)
      assert.equal(text.includes('use_default'), expected !== 'the user rejected' && shown(policy) !== undefined, about)
    }
  }
}

for (const policy of POLICIES) {
  const name = `${policy.mode}, ${policy.approval}`

  test(`${name}: native tools`, async (t) => {
    const world = await compose(t, policy)
    const assembly = await world.assemble()
    for (const way of ['bash', 'write', 'edit']) {
      assert.deepEqual(enumOf(assembly, way), shown(policy))
      await checkCalls(world, policy, way)
    }
    assert.equal(/escalat|justification/i.test(JSON.stringify(assembly.tools)), shown(policy) !== undefined)
  })

  test(`${name}: run_code and its SDK`, async (t) => {
    const world = await compose(t, policy, { presentation: 'ptc' })
    const assembly = await world.assemble()
    const sdk = assembly.sections.find(section => section.name === 'tools:sdk')
    assert.deepEqual(enumOf(assembly, 'run_code'), shown(policy))
    assert.equal(/escalat|wider/i.test(JSON.stringify(assembly.tools)), shown(policy) !== undefined)
    assert.equal(sdk.interpolate, false)
    const declared = sdk.text.split('\n').filter(line => line.trim().startsWith('sandbox_permissions')).map(line => line.match(/[a-z_-]+(?=")/g))
    assert.deepEqual(declared, shown(policy) === undefined ? [] : Array(3).fill(shown(policy)))
    await checkCalls(world, policy, 'run_code')
    await checkCalls(world, policy, 'nested')
  })
}

test('pwsh', async (t) => {
  const policy = { mode: 'workspace-write', approval: 'never' }
  const world = await compose(t, policy, { shell: 'pwsh' })
  const { description } = (await world.assemble()).tools.find(tool => tool.name === 'pwsh')
  assert.match(description, /cannot open named pipes.*restructure it/)
  assert.doesNotMatch(description, /escalat/)
  await checkCalls(world, policy, 'pwsh')
})

for (const approval of ['ask', 'never']) {
  test(`a denied background job under ${approval}`, async (t) => {
    const { call, cwd } = await compose(t, { mode: 'read-only', approval })
    const started = await call(...WAYS.bash('job.txt', { run_in_background: true }))
    const text = await call('job_output', { job_id: started.split(' ').at(-1), wait: true })
    assert.match(text, /file access denied under read-only/)
    assert.equal(text.includes('escalation available'), approval === 'ask')
    assert.ok(!existsSync(join(cwd, 'job.txt')))
  })
}

test('a forked subagent is shown what its seed was, and a fresh one nothing', async (t) => {
  const policy = { mode: 'workspace-write', approval: 'ask' }
  const { agent, create, assemble } = await compose(t, policy)
  agent.session.append('request/header', { header: { config: { provider: 'none', model: 'none' } }, reason: 'initial' })
  agent.session.append('turn/end', { turn: 1, reason: { kind: 'completed' } })
  const seed = agent.session.snapshotEvents()
  const fork = await create('fork', { seed, inheritedEventCount: seed.length, meta: { origin: 'subagent', isSeeded: true } })
  const fresh = await create('fresh', { meta: { origin: 'subagent' } })
  for (const child of [fork, fresh]) child.session.append('approval/policy', { policy: 'never', source: 'delegation' })
  assert.deepEqual(enumOf(await assemble(fork), 'write'), shown(policy))
  assert.equal(enumOf(await assemble(fresh), 'write'), undefined)
})
