#pragma once

#include "formats/part/part.h"
#include "lib/index/kinds/text/dictionary.h"
#include "lib/schema/definition.h"

#include "formats/codec/block_reader.h"

namespace parts {

/// The text index of one part. One thread uses it.
class StoredText {
public:
    /// `part` has the index. Refuses a format that it does not know.
    StoredText(const Part& part, const SkipIndexDefinition& index);
    ~StoredText();

    [[nodiscard]] TextVersion version() const { return header_.version; }
    /// The initial version's number was also given to earlier layouts. Refuses unless the first tokens can be read.
    void require_known_layout();
    /// Nothing if no row has the token.
    std::optional<TokenEntry> find(std::string_view token);
    /// Visits the tokens in order, for as long as `visit` returns true.
    void scan(const std::function<bool(std::string_view, const TokenEntry&)>& visit);
    /// Verifies the rows against their entry and the part's size.
    void read_rows(const TokenEntry& entry, const PostingsVisitor& visit);

private:
    class PlainReader;
    Column open_block(size_t block);

    uint64_t part_rows_;
    TextHeader header_;
    std::unique_ptr<BlockReader> dictionary_;
    std::unique_ptr<PlainReader> postings_;
};

} // namespace parts
