; A string of a description that says how to ask for a wider mode.
; anchor: `sandbox_permissions`
((string) @site
 (#match? @site "`sandbox_permissions`"))
