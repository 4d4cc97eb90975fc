; The statement by which a shell's renderer adds the hint after a denial.
; anchor: escalationHintMarker
((if_statement
   condition: (_) @condition
   consequence: (expression_statement (call_expression function: (member_expression) @push arguments: (arguments (call_expression) @hint)))
   !alternative) @site
 (#mentions? @condition "escalationModes")
 (#mentions? @hint "escalationHintMarker"))

((if_statement
   condition: (_) @condition
   consequence: (statement_block
     (expression_statement (call_expression function: (member_expression) @push arguments: (arguments (call_expression) @hint)))) @block
   !alternative) @site
 (#mentions? @condition "escalationModes")
 (#mentions? @hint "escalationHintMarker")
 (#length? @block "1"))
