; Each of the two escalation fields in a pinned tool schema.
; grammar: json
; anchor: "sandbox_permissions"
((object (pair key: (string (string_content) @key) value: (object)) @site) @properties
 (#any-of? @key "sandbox_permissions" "justification")
 (#mentions? @properties "sandbox_permissions"))
