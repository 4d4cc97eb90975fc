; Session's requestHeader method, where its header says whether it was seeded.
; anchor: requestHeader
((class_body (method_definition name: (property_identifier) @site)) @class
 (#eq? @site "requestHeader")
 (#mentions? @class "isSeeded")
 (#in? @site "Session"))
