Ada:
  aliases: [Professor]
  facts: [I build robots.]
Bo:
  facts: [I eat a lot.]
