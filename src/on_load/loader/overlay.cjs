// Serving patched text in place of the files on disk, in this process alone.

const fs = require('node:fs')
const { registerHooks, syncBuiltinESMExports } = require('node:module')
const { basename, join } = require('node:path')
const { pathToFileURL } = require('node:url')
const { realPath } = require('./packages.cjs')

/** @import { Package } from './packages.cjs' */
/** @import { Plan } from './planner.cjs' */

class Overlay {
  /** @type {Map<string, string>} By URL. */
  #modules = new Map()
  /** @type {Map<string, string>} By path. */
  #browserBundles = new Map()

  /**
   * @param {Package[]} packages
   * @param {Plan} plan
   */
  add(packages, plan) {
    for (const { name, dir, forBrowser } of packages) {
      for (const [file, text] of Object.entries(plan.files[name] ?? {})) {
        this.#modules.set(pathToFileURL(join(dir, file)).href, text)
        if (forBrowser) this.#browserBundles.set(join(dir, file), text)
      }
    }
  }

  /** @param {string} url */
  has(url) {
    return this.#modules.has(url)
  }

  /** @param {(url: string) => void} beforeLoad May add to the overlay. */
  serve(beforeLoad) {
    registerHooks({
      // The modules that the patch adds are not on disk, where Node would look for them.
      resolve: (specifier, context, next) => {
        const isBeside = specifier.startsWith('./') && this.has(context.parentURL ?? '')
        const url = isBeside ? new URL(specifier, context.parentURL).href : specifier
        return this.has(url) ? { url, format: 'module', shortCircuit: true } : next(specifier, context)
      },
      load: (url, context, next) => {
        beforeLoad(url)
        const source = this.#modules.get(url)
        return source === undefined ? next(url, context) : { source, format: 'module', shortCircuit: true }
      },
    })
    if (this.#browserBundles.size > 0) this.#serveBrowserBundles()
  }

  /** DSH never imports the web client's code: it reads the file, and sends it to the browser. */
  #serveBrowserBundles() {
    const { readFileSync } = fs
    const names = new Set([...this.#browserBundles.keys()].map(path => basename(path)))
    /** @type {(...args: Parameters<typeof readFileSync>) => string | Buffer} */
    const read = (path, options) => {
      const mayBeBundle = typeof path === 'string' && names.has(basename(path)) && fs.existsSync(path)
      const text = mayBeBundle ? this.#browserBundles.get(realPath(path)) : undefined
      if (text === undefined) return readFileSync(path, options)
      const encoding = typeof options === 'string' ? options : options?.encoding
      return encoding ? Buffer.from(text).toString(encoding) : Buffer.from(text)
    }
    Object.assign(fs, { readFileSync: read })
    syncBuiltinESMExports()
  }
}

exports.Overlay = Overlay
