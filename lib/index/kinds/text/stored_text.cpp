#include "lib/index/kinds/text/stored_text.h"

#include "formats/base/quoting.h"

#include <algorithm>

namespace parts {
namespace {

std::unique_ptr<BlockReader> open_text_blocks(const FileRange& range) {
    return std::make_unique<BlockReader>(range.file, range.begin, range.end);
}

FileRange open_text_file(const Part& part, const SkipIndexDefinition& index, std::string_view suffix) {
    for (const std::string& name : {escape_for_file_name(index.name), index.name}) {
        const std::string stream = ("skp_idx_" + name).append(suffix);
        for (const std::string& stem : {stream, hashed_stream_name(stream)})
            if (part.has_file(stem + ".idx"))
                return part.open(stem + ".idx");
    }
    throw Error::refused("the text index is stored in files that are not known");
}

std::string read_text_header(const Part& part, const std::string& file) try {
    return decompress_all(part.read(file));
} catch (const Error& error) {
    throw error.in(part.path_of(file));
}

/// For bytes that may be a server's own, in a layout that has no number to tell it by.
void as_known_layout(const std::function<void()>& read) try { read(); } catch (const Error& error) {
    if (error.kind != ErrorKind::damaged)
        throw;
    throw Error::refused("the text index has a layout that is not known: " + error.cause);
}

} // namespace

/// A file without compression, read from any place.
class StoredText::PlainReader final : public ByteReader {
public:
    explicit PlainReader(FileRange range) : range_(std::move(range)) {}

    void seek(uint64_t offset) {
        if (offset > range_.end - range_.begin)
            throw damaged("the dictionary points past the end of this file");
        if (offset >= chunk_offset_ && offset - chunk_offset_ <= chunk_.size())
            return set_buffered(view(chunk_).substr(offset - chunk_offset_));
        chunk_offset_ = offset;
        chunk_.clear();
        set_buffered({});
    }
    [[nodiscard]] Error damaged(std::string cause) const override {
        return Error::damaged(std::move(cause)).in(range_.file->path());
    }

private:
    std::string_view fetch() override {
        constexpr uint64_t chunk_bytes = 32 << 10;
        chunk_offset_ += chunk_.size();
        chunk_.resize(std::min(chunk_bytes, range_.end - range_.begin - chunk_offset_));
        range_.file->read(range_.begin + chunk_offset_, chunk_.data(), chunk_.size());
        return view(chunk_);
    }

    FileRange range_;
    uint64_t chunk_offset_ = 0;
    Bytes chunk_;
};

StoredText::StoredText(const Part& part, const SkipIndexDefinition& index)
    : part_rows_(part.rows), dictionary_(open_text_blocks(open_text_file(part, index, dictionary_suffix))),
      postings_(std::make_unique<PlainReader>(open_text_file(part, index, postings_suffix))) {
    const std::string file = part.find_skip_index(index.name).value();
    if (part.read_marks(file.substr(0, file.rfind('.'))).size() != 1)
        throw Error::refused("the text index has several granules, as only early servers wrote it");
    const std::string header = read_text_header(part, file);
    as_known_layout([&] {
        ByteReader in(header);
        header_ = TextHeader::read(in);
    });
}

void StoredText::require_known_layout() {
    constexpr uint64_t sampled_rows = 100'000;
    uint64_t rows = 0;
    as_known_layout([&] {
        scan([&](std::string_view, const TokenEntry& entry) {
            read_rows(entry, [&](Postings some) { rows += some.size(); });
            return rows < sampled_rows;
        });
    });
}

StoredText::~StoredText() = default;

Column StoredText::open_block(size_t block) {
    dictionary_->seek({header_.block_offsets[block], 0});
    Column tokens = read_block_tokens(*dictionary_);
    const Column& firsts = header_.first_tokens;
    if (tokens.bytes_at(0) != firsts.bytes_at(block) ||
        (block + 1 < firsts.size() && tokens.bytes_at(tokens.size() - 1) >= firsts.bytes_at(block + 1)))
        throw dictionary_->damaged("a block has other tokens than the header leads to");
    return tokens;
}

std::optional<TokenEntry> StoredText::find(std::string_view token) {
    const Buffer<uint64_t>& offsets = header_.block_offsets;
    const size_t blocks =
        std::ranges::partition_point(
            offsets,
            [&](const uint64_t& offset) { return header_.first_tokens.bytes_at(&offset - offsets.data()) <= token; }) -
        offsets.begin();
    if (blocks == 0)
        return std::nullopt;
    const Column tokens = open_block(blocks - 1);
    TokenEntry entry;
    for (size_t i = 0; i < tokens.size() && tokens.bytes_at(i) <= token; ++i) {
        entry.read(*dictionary_);
        if (tokens.bytes_at(i) == token)
            return entry;
    }
    return std::nullopt;
}

void StoredText::scan(const std::function<bool(std::string_view, const TokenEntry&)>& visit) {
    TokenEntry entry;
    for (size_t block = 0; block < header_.block_offsets.size(); ++block) {
        const Column tokens = open_block(block);
        for (size_t i = 0; i < tokens.size(); ++i) {
            entry.read(*dictionary_);
            if (!visit(tokens.bytes_at(i), entry))
                return;
        }
    }
}

void StoredText::read_rows(const TokenEntry& entry, const PostingsVisitor& visit) {
    if ((entry.segments.empty() ? entry.embedded_rows.back() : entry.segments.back().last_row) >= part_rows_)
        throw dictionary_->damaged("a token has a row past the end of the part");
    if (entry.segments.empty())
        return visit(entry.embedded_rows);
    uint64_t count = 0;
    bool agrees = true;
    for (const PostingSegment& segment : entry.segments) {
        std::optional<uint32_t> last;
        postings_->seek(segment.offset);
        read_postings(posting_form(entry.flags), entry.rows, *postings_, [&](Postings rows) {
            agrees = agrees && (last || rows.front() == segment.first_row) && rows.back() <= segment.last_row;
            if (agrees)
                visit(rows);
            last = rows.back();
            count += rows.size();
        });
        agrees = agrees && last == segment.last_row;
    }
    if (!agrees || count != entry.rows)
        throw postings_->damaged("the rows of a token are not those that the dictionary describes");
}

} // namespace parts
