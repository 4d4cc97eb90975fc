; The message that the strictly-wider check throws.
; anchor: throw
((throw_statement (new_expression arguments: (arguments (_) @site)))
 (#first? @site)
 (#in? @site "WIDER_MODES")
 (#in? @site "approveEscalation")
 (#sees? @site "request")
 (#sees? @site "approval"))
