export type Scoped<T> = { readonly base: T; readonly key: object | undefined }

export function scopeTarget<T>(base: T, key: object | undefined): Scoped<T> {
  return { base, key }
}
