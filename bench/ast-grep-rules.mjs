// Usage: node ast-grep-rules.mjs SITES.json RULES.yml
//
// From the report of `locate --json`, writes an ast-grep rewrite rule for each site, and prints
// the files in which the sites lie. A rule finds its site's anchor and no more, which is the
// least that ast-grep could be asked to do.
import { readFileSync, writeFileSync } from 'node:fs'

const [report, out] = process.argv.slice(2)
if (report === undefined || out === undefined) throw new Error('usage: ast-grep-rules.mjs SITES.json RULES.yml')
/** @type {{ sites: { site: string, file: string }[] }} */
const { sites } = JSON.parse(readFileSync(report, 'utf8'))

const rules = [...new Set(sites.map(({ site }) => site))].map((id) => {
  const anchor = /^; anchor: (.+)$/m.exec(readFileSync(new URL(`../queries/${id}.scm`, import.meta.url), 'utf8'))?.[1] ?? id
  const keyword = ['throw', 'return'].includes(anchor) ? `${anchor} $VALUE` : undefined
  const pattern = keyword ?? (/^\w+$/.test(anchor) ? anchor : `"${anchor}"`)
  return JSON.stringify({ id, language: 'javascript', severity: 'hint', rule: { pattern }, fix: 'patched' })
})
writeFileSync(out, rules.join('\n---\n'))
console.log([...new Set(sites.map(({ file }) => file))].join('\n'))
