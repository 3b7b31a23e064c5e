#include "lib/index/kinds/text/text_files.h"

#include <algorithm>

namespace parts {
namespace {

/// The three files, filled token by token.
class TextFiles {
public:
    TextFiles(const TextLayout& layout, const std::string& stream, PartFiles& files)
        : layout_(layout), files_(files), header_stem_(files.index_stem_of(stream)),
          dictionary_stem_(files.index_stem_of(std::string(stream).append(dictionary_suffix))),
          postings_stem_(files.index_stem_of(std::string(stream).append(postings_suffix))),
          header_{.version = layout.version, .bitpacked = layout.bitpacked}, tokens_(layout.front_coded),
          // Each mark closes a block, as a reader can start only at one.
          dictionary_(path_of(dictionary_stem_), Compressor(codec(), codec(), nullptr), {1, files.layout().blocks.max}),
          postings_(path_of(postings_stem_)) {}

    [[nodiscard]] const TextLayout& layout() const { return layout_; }
    [[nodiscard]] uint64_t postings_size() const { return postings_.size(); }
    void add_postings(std::string_view bytes) {
        postings_.append(bytes);
        postings_hasher_.update(bytes);
    }

    /// Returns where the token's entry is to be appended.
    Bytes& add_token(std::string_view token) {
        if (tokens_.size() == layout_.block_tokens)
            close_block();
        if (tokens_.size() == 0)
            header_.first_tokens.push_bytes(token);
        tokens_.add(token);
        return entries_;
    }

    void finish() {
        if (tokens_.size() != 0)
            close_block();
        const StreamWriter::Written written = dictionary_.finish();
        for (const Position& block : written.marks)
            header_.block_offsets.push_back(block.block);
        Bytes header;
        header_.write(header);
        files_.add_compressed(header_stem_ + ".idx", view(header), codec());
        files_.list(
            {dictionary_stem_ + ".idx", written.size, written.hash, true, written.plain_size, written.plain_hash});
        postings_.close();
        files_.list({.name = postings_stem_ + ".idx", .size = postings_.size(), .hash = postings_hasher_.hash()});
        Bytes only_mark;
        put(only_mark, Position{});
        if (files_.layout().marks.has_row_counts())
            put<uint64_t>(only_mark, 1);
        for (const std::string& stem : {header_stem_, dictionary_stem_, postings_stem_})
            files_.add_marks(stem, view(only_mark));
    }

private:
    /// As in a server's merge, whatever the part's own codec.
    static CodecChain codec() { return CodecChain::parse("LZ4"); }
    [[nodiscard]] std::string path_of(const std::string& stem) const {
        return files_.directory() + "/" + stem + ".idx";
    }

    void close_block() {
        dictionary_.mark();
        tokens_.finish(dictionary_.open_block());
        put_bytes(dictionary_.open_block(), view(entries_));
        entries_.clear();
    }

    const TextLayout& layout_;
    PartFiles& files_;
    std::string header_stem_, dictionary_stem_, postings_stem_;
    TextHeader header_;
    BlockTokensWriter tokens_;
    Bytes entries_;
    StreamWriter dictionary_;
    OutputFile postings_;
    FileHasher postings_hasher_;
};

/// Encodes a stretch of the tokens, all but the offsets of their postings, which depend on the stretches before it.
class TextStretch final : public TokenSink {
public:
    explicit TextStretch(TextFiles& files) : files_(files), layout_(files.layout()) {}

    void add(std::string_view token, Postings rows, bool is_last) override {
        token_rows_ += rows.size();
        if (!is_last || !waiting_.empty()) {
            waiting_.append(rows.data(), rows.size());
            rows = waiting_;
        }
        if (is_last && token_rows_ <= TokenEntry::max_varint_rows) {
            add_short_list(token, rows);
        } else if (token_rows_ > TokenEntry::max_varint_rows) {
            const size_t left = add_segments(rows, is_last);
            if (is_last)
                add_long_entry(token);
            else if (left != waiting_.size())
                waiting_.resize(std::ranges::copy(rows.last(left), waiting_.begin()).out - waiting_.begin());
        }
        if (is_last) {
            token_rows_ = 0;
            waiting_.clear();
        }
    }

    [[nodiscard]] size_t held_bytes() const override {
        return postings_.size() + texts_.size() + entries_.size() * sizeof(Entry);
    }

    void deliver() override {
        const uint64_t base = files_.postings_size() - delivered_postings_;
        files_.add_postings(view(postings_));
        delivered_postings_ += postings_.size();
        const char* text = texts_.data();
        const PostingSegment* segment = segments_.data();
        for (const Entry& entry : entries_) {
            Bytes& out = files_.add_token({text, entry.token_bytes});
            out.append(text + entry.token_bytes, entry.head_bytes);
            text += size_t{entry.token_bytes} + entry.head_bytes;
            for (const PostingSegment* end = segment + entry.segments; segment != end; ++segment)
                for (const uint64_t field : {base + segment->offset, segment->first_row, segment->last_row})
                    put_varint(out, field);
        }
        // Segments of a token that goes on stay.
        segments_.erase(segments_.begin(), segments_.end() - static_cast<ptrdiff_t>(token_segments_));
        postings_.clear();
        texts_.clear();
        entries_.clear();
    }

private:
    /// A token and its entry up to the segments lie in `texts_`.
    struct Entry {
        uint32_t token_bytes = 0, head_bytes = 0, segments = 0;
    };

    [[nodiscard]] uint64_t codec_flags() const {
        const uint64_t index_flag = layout_.version == TextVersion::initial ? 0 : TokenEntry::has_block_index;
        return layout_.bitpacked ? TokenEntry::bitpacked | index_flag : 0;
    }

    void add_segment(PostingForm form, Postings rows) {
        segments_.push_back({delivered_postings_ + postings_.size(), rows.front(), rows.back()});
        ++token_segments_;
        write_postings(form, rows, postings_);
    }

    /// Bitpacked segments hold whole blocks, and Roaring ones whole chunks.
    [[nodiscard]] size_t first_segment_rows(Postings rows) const {
        const size_t wanted = layout_.segment_rows;
        if (layout_.bitpacked)
            return std::min(rows.size(), (wanted + packed_block_rows - 1) / packed_block_rows * packed_block_rows);
        if (rows.size() <= wanted)
            return rows.size();
        return std::ranges::upper_bound(rows, rows[wanted - 1] | UINT16_MAX) - rows.begin();
    }

    /// Returns how many rows must wait for more.
    size_t add_segments(Postings rows, bool is_last) {
        for (size_t count = 0; !rows.empty(); rows = rows.subspan(count)) {
            count = first_segment_rows(rows);
            if (count == rows.size() && !is_last)
                break;
            add_segment(posting_form(codec_flags()), rows.first(count));
        }
        return rows.size();
    }

    void start_entry(std::string_view token, uint64_t flags) {
        put_bytes(texts_, token);
        entries_.push_back({static_cast<uint32_t>(token.size()), 0, std::exchange(token_segments_, 0)});
        head_start_ = texts_.size();
        put_varint(texts_, flags);
        put_varint(texts_, token_rows_);
    }
    void end_entry() { entries_[entries_.size() - 1].head_bytes = static_cast<uint32_t>(texts_.size() - head_start_); }

    void add_short_list(std::string_view token, Postings rows) {
        if (rows.size() <= TokenEntry::max_embedded_rows) {
            start_entry(token, TokenEntry::varints | TokenEntry::embedded);
            write_postings(PostingForm::varints, rows, texts_);
        } else {
            add_segment(PostingForm::varints, rows);
            start_entry(token, TokenEntry::varints | TokenEntry::one_segment);
        }
        end_entry();
    }

    void add_long_entry(std::string_view token) {
        const bool is_single = token_rows_ <= layout_.segment_rows;
        start_entry(token, codec_flags() | (is_single ? TokenEntry::one_segment : 0));
        if (!is_single)
            put_varint(texts_, entries_.back().segments);
        end_entry();
    }

    TextFiles& files_;
    const TextLayout& layout_;
    Bytes postings_, texts_;
    Buffer<Entry> entries_;
    std::vector<PostingSegment> segments_;
    uint64_t delivered_postings_ = 0;

    // Of the token at hand.
    Buffer<uint32_t> waiting_;
    uint64_t token_rows_ = 0;
    uint32_t token_segments_ = 0;
    size_t head_start_ = 0;
};

} // namespace

void write_text_files(const TokenRuns& runs, const TextLayout& layout, const std::string& stream, PartFiles& files) {
    TextFiles text(layout, stream, files);
    runs.merge([&] { return std::make_unique<TextStretch>(text); });
    text.finish();
}

} // namespace parts
