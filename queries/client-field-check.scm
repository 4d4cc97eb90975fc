; The web client's check of a logged call's escalation fields.
; anchor: validEscalationFields
((function_declaration
   name: (identifier) @name
   parameters: (formal_parameters (required_parameter pattern: (identifier) @arguments)) @parameters
   body: (statement_block) @site)
 (#eq? @name "validEscalationFields")
 (#length? @parameters "1"))
