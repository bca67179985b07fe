#include "engine/problem/expression.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DEPTH = 32 };

struct parser {
    const char *at, *complaint;
    const struct variables *variables;
    int depth;
};

static double sum(struct parser *parser);

static double complain(struct parser *parser, const char *complaint) {
    parser->complaint = parser->complaint ? parser->complaint : complaint;
    return 1;
}

static bool take(struct parser *parser, const char *symbol) {
    parser->at += strspn(parser->at, " ");
    if (parser->complaint || strncmp(parser->at, symbol, strlen(symbol)) != 0)
        return false;
    parser->at += strlen(symbol);
    return true;
}

static double dimension(struct parser *parser) {
    size_t length = 0;
    while (isalnum((unsigned char)parser->at[length]) || parser->at[length] == '_')
        length++;
    for (int i = 0; i < parser->variables->count; i++) {
        const char *name = parser->variables->names[i];
        if (strlen(name) == length && strncmp(parser->at, name, length) == 0) {
            parser->at += length;
            return (double)parser->variables->values[i];
        }
    }
    return complain(parser, "expected a number or a dimension");
}

// What follows an opening parenthesis or a comma, up to `closing`.
static double enclosed(struct parser *parser, const char *closing, const char *complaint) {
    double value = ++parser->depth > MAX_DEPTH ? complain(parser, "nested too deeply") : sum(parser);
    parser->depth--;
    return take(parser, closing) ? value : complain(parser, complaint);
}

static double factor(struct parser *parser) {
    double value = 0;
    if (take(parser, "("))
        return enclosed(parser, ")", "expected ')'");
    if (take(parser, "max(")) {
        value = enclosed(parser, ",", "expected ','");
        return fmax(value, enclosed(parser, ")", "expected ')'"));
    }
    if (!isdigit((unsigned char)*parser->at))
        return dimension(parser);
    while (isdigit((unsigned char)*parser->at))
        value = value * 10 + (*parser->at++ - '0');
    return value;
}

static double divisor(struct parser *parser) {
    double value = factor(parser);
    return value == 0 ? complain(parser, "division by zero") : value;
}

static double product(struct parser *parser) {
    for (double value = factor(parser);;) {
        if (take(parser, "*"))
            value *= factor(parser);
        else if (take(parser, "/"))
            value = floor(value / divisor(parser));
        else if (take(parser, "%"))
            value = fmod(value, divisor(parser));
        else
            return value;
    }
}

static double sum(struct parser *parser) {
    for (double value = product(parser);;) {
        if (take(parser, "+"))
            value += product(parser);
        else if (take(parser, "-"))
            value -= product(parser);
        else
            return value;
    }
}

static double comparison(struct parser *parser) {
    double left = sum(parser);
    if (take(parser, "=="))
        return left == sum(parser);
    if (take(parser, "<="))
        return left <= sum(parser);
    return take(parser, "<") ? left < sum(parser) : left;
}

struct evaluation expression_evaluate(const char *expression, const struct variables *variables) {
    struct parser parser = {.at = expression, .variables = variables};
    double value = comparison(&parser);
    if (*parser.at)
        complain(&parser, "expected an operator");
    return (struct evaluation){value, parser.complaint, (int)(parser.at - expression) + 1};
}
