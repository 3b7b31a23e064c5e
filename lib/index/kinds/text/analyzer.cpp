#include "lib/index/kinds/text/analyzer.h"

#include "formats/base/error.h"
#include "lib/index/kinds/kinds.h"

#include <algorithm>

namespace parts {
namespace {

constexpr const char* processed_column = "__text";
constexpr size_t batch_tokens = 4096;

AstPtr with_processed_column(const AstPtr& node, const std::string& indexed) {
    if (node->kind != AstKind::literal && canonical_text(*node) == indexed)
        return make_identifier(processed_column);
    AstList arguments;
    for (const AstPtr& argument : node->arguments)
        arguments.push_back(with_processed_column(argument, indexed));
    return arguments.empty() ? node : with_arguments(*node, std::move(arguments));
}

ExprPtr bind_processor(const SkipIndexDefinition& index, const AstPtr& syntax, const TypePtr& input) try {
    if (!syntax)
        return nullptr;
    const AstPtr body = with_processed_column(syntax, canonical_text(*index.key.syntax.front()));
    ExprPtr processor = bind_expression(*body, scope_of({{processed_column, input}}, index.context));
    if (!bare_type(processor->type)->is_string() || !processor->deterministic)
        throw Error::refused(formatted_text(*syntax) + " does not turn text into text");
    return processor;
} catch (const Error& error) {
    // A server has columns and functions that are not known here.
    throw error.kind == ErrorKind::usage ? Error::refused(error.cause) : error;
}

ColumnPtr run_processor(const Expr& processor, ColumnPtr input) {
    Block block{.rows = input->size()};
    block.add(processed_column, std::move(input));
    return evaluate(processor, block);
}

/// The rows of a column of strings, through LowCardinality and Nullable. NULL is empty.
class TextRows {
public:
    explicit TextRows(const Column& column) : strings_(&column) {
        if (strings_->type->layout == Layout::dictionary) {
            keys_ = strings_->values<uint32_t>().data();
            strings_ = strings_->children.data();
        }
        if (strings_->type->layout == Layout::nullable) {
            nulls_ = strings_->data.data();
            strings_ = strings_->children.data();
        }
    }

    std::string_view operator[](size_t row) const {
        const size_t at = keys_ != nullptr ? keys_[row] : row;
        return nulls_ != nullptr && nulls_[at] != 0 ? std::string_view() : strings_->bytes_at(at);
    }

private:
    const Column* strings_;
    const uint32_t* keys_ = nullptr;
    const char* nulls_ = nullptr;
};

template <class Texts>
ColumnPtr string_column_of(const Texts& texts) {
    Column column(simple_type(TypeId::String));
    for (const std::string_view text : texts)
        column.push_bytes(text);
    return std::make_shared<const Column>(std::move(column));
}

} // namespace

TextAnalyzer::TextAnalyzer(const SkipIndexDefinition& index, TokenizerPtr tokenizer, const AstPtr& preprocessor,
                           const AstPtr& postprocessor)
    : tokenizer_(std::move(tokenizer)),
      preprocessor_(bind_processor(index, preprocessor, item_type(index.key.types().front()))),
      constant_preprocessor_(bind_processor(index, preprocessor, simple_type(TypeId::String))),
      postprocessor_(bind_processor(index, postprocessor, simple_type(TypeId::String))) {}

void TextAnalyzer::analyze(const ColumnPtr& values, const std::function<void(const RowTokens&)>& visit) const {
    const bool is_array = values->type->layout == Layout::array;
    ColumnPtr items = is_array ? ColumnPtr(values, values->children.data()) : values;
    if (preprocessor_)
        items = run_processor(*preprocessor_, std::move(items));
    const TextRows texts(*items);
    const size_t rows = values->size();
    RowTokens batch;
    for (size_t row = 0, item = 0; row < rows; ++row) {
        for (const size_t end = is_array ? values->offsets[row + 1] : row + 1; item < end; ++item)
            tokenizer_->split(texts[item], batch.tokens);
        if (batch.tokens.size() > UINT32_MAX)
            throw Error::refused("one row has more than 4 billion tokens");
        batch.ends.push_back(static_cast<uint32_t>(batch.tokens.size()));
        if (batch.tokens.size() < batch_tokens && row + 1 < rows)
            continue;
        const ColumnPtr processed = postprocessor_ ? postprocess(batch) : nullptr;
        visit(batch);
        batch.first_row = row + 1;
        batch.tokens.clear();
        batch.ends.clear();
    }
}

/// The new tokens lie in the result. Empty ones are dropped.
ColumnPtr TextAnalyzer::postprocess(RowTokens& batch) const {
    ColumnPtr processed = run_processor(*postprocessor_, string_column_of(batch.tokens));
    const TextRows texts(*processed);
    batch.tokens.clear();
    size_t token = 0;
    for (uint32_t& end : batch.ends) {
        for (; token < end; ++token)
            if (!texts[token].empty())
                batch.tokens.push_back(texts[token]);
        end = static_cast<uint32_t>(batch.tokens.size());
    }
    return processed;
}

bool TextAnalyzer::keeps_letters() const {
    constexpr std::array changes_of_case{"lower", "upper", "lowerUTF8", "upperUTF8"};
    return !preprocessor_ || std::ranges::any_of(changes_of_case, [&](const char* function) {
        return preprocessor_->is_call(function) && preprocessor_->arguments[0]->kind == ExprKind::column;
    });
}

std::string TextAnalyzer::preprocess(std::string_view text) const {
    if (!constant_preprocessor_)
        return std::string(text);
    return std::string(TextRows(*run_processor(*constant_preprocessor_, string_column_of(std::array{text})))[0]);
}

std::vector<std::string> TextAnalyzer::postprocess(std::vector<std::string> tokens) const {
    if (!postprocessor_)
        return tokens;
    RowTokens batch;
    for (const std::string& token : tokens)
        batch.tokens.push_back(token);
    batch.ends.push_back(static_cast<uint32_t>(tokens.size()));
    const ColumnPtr processed = postprocess(batch);
    return {batch.tokens.begin(), batch.tokens.end()};
}

} // namespace parts
