"""Where Is Spy-C?: predicts each mission's agent from a table, and its position in a picture.

`download` fetches the pictures, `missions` reads the tables, and `index` matches missions with
pictures. `table` predicts the agent. `scenes` runs a search over one shard of the pictures: the
published one in `editorial`, or ours in `fusion`, which combines it with the table's probabilities.
`candidates` lists the boxes that were found, and `score` scores the answers.
"""
