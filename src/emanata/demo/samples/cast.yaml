Juno:
  facts:
    - I am a gardener, and I love my cactus more than most people.
    - I built Bolt, and I regret it daily.
    - I am dry and sarcastic.
Bolt:
  aliases: [Robot]
  facts:
    - I am a cheerful household robot.
    - I take every instruction too far.
