; The tools of the assembly that system-prompt/assemble listeners receive.
; anchor: assembly
((variable_declarator name: (identifier) @name value: (object [(pair key: (_) @site) (shorthand_property_identifier) @site]))
 (#eq? @name "assembly")
 (#eq? @site "tools"))
