#include "lib/index/kinds/kinds.h"
#include "lib/index/kinds/text/inverter.h"
#include "lib/index/kinds/text/stored_text.h"
#include "lib/index/kinds/text/text_condition.h"
#include "lib/index/kinds/text/text_files.h"
#include "lib/index/kinds/text/text_verifier.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

// Must agree with ClickHouse's MergeTreeIndexText.

namespace parts {
namespace {

/// A reader takes segments of any size, and the rows of one are held in memory.
constexpr uint64_t max_segment_rows = 4 << 20;

/// The `name = value` arguments of a text index.
class TextOptions {
public:
    explicit TextOptions(const SkipIndexDefinition& index) : index_(index) {
        constexpr std::array known{"tokenizer",
                                   "preprocessor",
                                   "postprocessor",
                                   "dictionary_block_size",
                                   "dictionary_block_frontcoding_compression",
                                   "posting_list_block_size",
                                   "posting_list_codec",
                                   "support_phrase_search"};
        for (const AstPtr& argument : index.arguments) {
            if (!argument->is_call("equals") || std::ranges::count(known, argument->arguments[0]->text) == 0)
                throw Error::refused(fmt::format("the argument {} is not known", formatted_text(*argument)));
            values_.emplace(argument->arguments[0]->text, argument->arguments[1]);
        }
    }

    /// Null if it is not given.
    [[nodiscard]] AstPtr find(const std::string& name) const {
        const auto found = values_.find(name);
        return found == values_.end() ? nullptr : found->second;
    }
    [[nodiscard]] uint64_t number(const std::string& name, uint64_t otherwise) const {
        const AstPtr value = find(name);
        if (const auto number = value ? literal_number<uint64_t>(*value) : otherwise)
            return *number;
        throw wrong_index_arguments(index_);
    }

    [[nodiscard]] TextAnalyzer analyzer() const {
        const AstPtr tokenizer = find("tokenizer");
        if (!tokenizer || index_.key.size() != 1)
            throw Error::refused("a text index needs one expression and a tokenizer");
        require_index_types(index_, [](const TypePtr& type) { return bare_type(item_type(type))->is_string(); });
        return {index_, Tokenizer::create(tokenizer->text, tokenizer->arguments), find("preprocessor"),
                find("postprocessor")};
    }

    [[nodiscard]] TextLayout layout(const TableSettings& settings) const {
        if (number("support_phrase_search", 0) != 0)
            throw Error::refused("the positions that support_phrase_search asks for are not written");
        const AstPtr stated_codec = find("posting_list_codec");
        const std::string codec = stated_codec ? stated_codec->text : settings.text_index_posting_list_codec;
        if (codec != "none" && codec != "bitpacking")
            throw Error::refused(fmt::format("the posting list codec {} is not known", codec));
        const TextLayout layout{
            .block_tokens = number("dictionary_block_size", settings.text_index_dictionary_block_size),
            .front_coded = number("dictionary_block_frontcoding_compression",
                                  settings.text_index_dictionary_block_frontcoding_compression ? 1 : 0) != 0,
            .segment_rows = std::min(max_segment_rows,
                                     number("posting_list_block_size", settings.text_index_posting_list_block_size)),
            .bitpacked = codec == "bitpacking"};
        if (layout.block_tokens == 0 || layout.segment_rows == 0)
            throw wrong_index_arguments(index_);
        return layout;
    }

private:
    const SkipIndexDefinition& index_;
    std::map<std::string, AstPtr> values_;
};

/// Each window gives sorted runs, which are merged into the files at the end.
class TextWriter final : public DerivedWriter {
public:
    TextWriter(SkipIndexPtr index, const TextAnalyzer& analyzer, const TextLayout& layout, std::string stream,
               PartFiles& files)
        : index_(std::move(index)), analyzer_(analyzer), layout_(layout), stream_(std::move(stream)), files_(files),
          runs_(std::in_place, files.directory() + "/" + files.index_stem_of(stream_) + ".run") {}

    [[nodiscard]] const std::vector<NameAndType>& columns() const override { return index_->definition().key.columns; }

    /// A processor may refuse some text. The part is then sound without the index.
    Commit prepare(const Block& window, const WindowPlace& place) override try {
        if (place.first_row + window.rows > UINT32_MAX)
            throw Error::refused("a text index holds fewer than 2^32 rows");
        return [this, runs = std::make_shared<const std::vector<EncodedRun>>(invert(window, place.first_row))] {
            has_rows_ = true;
            for (size_t i = 0; i < runs->size() && !notice_; ++i)
                runs_->add((*runs)[i]);
        };
    } catch (const Error& error) {
        if (error.kind != ErrorKind::refused)
            throw;
        return [this, notice = left_out_notice(index_->definition(), error.cause)] { notice_ = notice; };
    }

    std::optional<std::string> finish() override {
        if (has_rows_ && !notice_)
            write_text_files(*runs_, layout_, stream_, files_);
        runs_.reset();
        return notice_;
    }

private:
    [[nodiscard]] std::vector<EncodedRun> invert(const Block& window, uint64_t first_row) const {
        std::vector<EncodedRun> runs;
        Inverter inverter;
        const auto close_run = [&] {
            inverter.drain(
                Inverter::Order::by_token,
                [&run = runs.emplace_back()](std::string_view token, Postings rows) { run.add(token, rows); });
        };
        analyzer_.analyze(index_->values(window).front(), [&](const RowTokens& tokens) {
            if (inverter.is_full())
                close_run();
            inverter.add(tokens, first_row);
        });
        close_run();
        return runs;
    }

    SkipIndexPtr index_;
    const TextAnalyzer& analyzer_;
    TextLayout layout_;
    std::string stream_;
    PartFiles& files_;
    std::optional<TokenRuns> runs_;
    bool has_rows_ = false;
    std::optional<std::string> notice_;
};

class TextIndex final : public SkipIndex {
public:
    explicit TextIndex(const SkipIndexDefinition& index)
        : SkipIndex(index), options_(index), analyzer_(options_.analyzer()) {}

    [[nodiscard]] WriterFactory plan_writer(const DerivedOutput& output) const override {
        TextLayout layout = options_.layout(output.settings);
        layout.version = version_for(output);
        return [this, index = shared_from_this(), layout, stream = stream_name(output)](PartFiles& files) {
            return DerivedWriters{std::make_shared<TextWriter>(index, analyzer_, layout, stream, files)};
        };
    }
    [[nodiscard]] std::unique_ptr<SkipIndexVerifier> open_verifier(const Part& part) const override {
        return make_text_verifier(shared_from_this(), analyzer_, part);
    }
    [[nodiscard]] std::unique_ptr<SkipCondition> condition(const Filter& filter) const override {
        return make_text_condition(analyzer_, filter, definition());
    }

private:
    /// The newest that a source has. Later servers read the initial version too.
    [[nodiscard]] TextVersion version_for(const DerivedOutput& output) const {
        std::optional<StoredText> stored;
        for (const Part* part : output.like) {
            if (part->rows == 0 || !part->find_skip_index(definition().name))
                continue;
            if (stored.emplace(*part, definition()).version() != TextVersion::initial)
                return TextVersion::with_codec;
        }
        if (stored)
            stored->require_known_layout();
        else if (!is_of_recent_server(output.layout))
            throw Error::refused("the sources do not show in which format their server reads it");
        return TextVersion::initial;
    }

    TextOptions options_;
    TextAnalyzer analyzer_;
};

} // namespace

SkipIndexPtr bind_text_index(const SkipIndexDefinition& index) {
    return std::make_shared<TextIndex>(index);
}

} // namespace parts
