; Each "workspace-write" in the enum of a pinned sandbox_permissions field.
; grammar: json
; anchor: workspace-write
((array (string (string_content) @mode) @site)
 (#eq? @mode "workspace-write")
 (#in? @site "sandbox_permissions"))
