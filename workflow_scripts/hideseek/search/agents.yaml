# The agents of Where Is Spy-C?. Labels and sprites may use a name or an alias, in any case.
characters:
  beaver:
    kind: a beaver
    wears: [an orange hard hat, a bow tie]
    aliases: [castor]
  fox:
    kind: a fox
    wears: [black sunglasses, a scarf]
    aliases: [renard]
  pigeon:
    kind: a pigeon
    wears: [a fedora, a messenger bag]
  rabbit:
    kind: a rabbit
    wears: [red sneakers, a backpack]
    aliases: [lapin]
  raccoon:
    kind: a raccoon
    wears: [a grey hoodie, round glasses]
    aliases: [raton laveur, raton, racoon]
