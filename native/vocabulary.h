#pragma once

#include <map>
#include <string>
#include <vector>

#include "llama.h"

namespace vpsg {

using Tokens = std::vector<llama_token>;

// Never yields a control or added token, whatever the text spells.
Tokens tokenizePlain(const llama_vocab* vocabulary, const std::string& text);

// The control and added tokens, by their spelling.
std::map<std::string, llama_token> addedTokens(const llama_vocab* vocabulary);

// The ordinary tokens whose text begins with `prefix`, which is printable ASCII with no space.
Tokens tokensStartingWith(const llama_vocab* vocabulary, const std::string& prefix);

// The ordinary tokens that are `word`, in any letter case, with any spaces and punctuation around it.
Tokens tokensSpelling(const llama_vocab* vocabulary, const std::string& word);

}  // namespace vpsg
