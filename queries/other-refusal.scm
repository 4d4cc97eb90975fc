; Each other message thrown for the two escalation fields.
; anchor: throw
((throw_statement (new_expression arguments: (arguments (_) @site)))
 (#first? @site)
 (#in? @site "approveEscalation" "validateEscalationArgs")
 (#not-in? @site "WIDER_MODES" "rejected"))
