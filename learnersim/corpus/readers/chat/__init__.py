"""CHAT, the format of CHILDES.

The words are those that a child would hear.

- A contraction is one word with its host's tag: *that's* is a pronoun, and *l'eau* a noun. `(be)cause` is
  *because*, and `tea+pot` is *teapot*.
- Retraced words, words under `[e]` and the repeats of `[x 3]` are kept, untagged. A spoken form is
  preferred to its `[: replacement]`, and takes the replacement's first tag.
- Fillers, fragments, events, omitted words and `xxx` are not words. An utterance with no word is dropped
  and counted.
- If `%mor` does not match the words, they are kept untagged. If a transcript repeatedly gives no `%mor`
  item to special forms such as `ah@i`, only those are untagged.
- The target child has the role `Target_Child`, or else the code `CHI`. Of several, the one coded `CHI` is
  the target and the others are input; if none is coded `CHI`, there is no age.
- The age comes from `@ID`, `@Age of`, or `@Birth of` and `@Date`. Zero means unknown. The language is the
  first in `@Languages`.
"""

from learnersim.corpus.readers.chat.transcript import read_chat

__all__ = ["read_chat"]
