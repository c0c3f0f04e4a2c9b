"""The box search that Spy-C and `locate` share.

In `loop`, a proposer returns candidate boxes as `detections`, and a policy chooses the boxes to
classify. `tiling` runs the open-vocabulary detector, `crops` embeds boxes with the classifier, and
`caching` stores the results of both. `prompts` and `zero_shot` set these up for Spy-C.

The `cast` lists the characters to look for. `sprites` are example pictures of them, which `cutouts`
pastes into scenes. `geometry` has the functions on boxes.
"""
