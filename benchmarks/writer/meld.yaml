# Model-labelled: a language model wrote these facts from what it knew of the sitcom, and not from any split.
Ross: {facts: ["I'm a nervous, divorced paleontologist.", I love Rachel.]}
Rachel: {facts: ["I'm a spoiled waitress who wants a job in fashion.", I dated Ross.]}
Joey: {facts: ["I'm a dim, hungry actor who chases women.", I live with Chandler.]}
Monica: {facts: ["I'm a bossy, tidy chef.", I love Chandler.]}
Chandler: {facts: ["I'm a sarcastic office worker who jokes when scared.", I love Monica.]}
Phoebe: {facts: ["I'm a kooky masseuse who sings.", I believe in spirits.]}
