#pragma once

#include "lib/index/kinds/text/analyzer.h"
#include "lib/index/skip_index.h"

namespace parts {

/// A server answers some searches from a text index alone, so a row too many is as wrong as one too few.
/// `index` keeps `analyzer` alive.
std::unique_ptr<SkipIndexVerifier> make_text_verifier(std::shared_ptr<const SkipIndex> index,
                                                      const TextAnalyzer& analyzer, const Part& part);

} // namespace parts
