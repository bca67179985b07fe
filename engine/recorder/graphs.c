#include "engine/recorder/graphs.h"

#include "engine/recorder/steps.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_GRAPHS = 4096, MOST_EDGES = 4 * TAPE_MOST_STEPS };

static struct followed { void *executable, *clone; } graphs[MOST_GRAPHS];

// With NULL it finds a free place.
static struct followed *find(void *executable) {
    for (struct followed *graph = graphs; graph < graphs + MOST_GRAPHS; graph++)
        if (graph->executable == executable)
            return graph;
    return NULL;
}

void graphs_forget(void *executable) {
    struct followed *graph = executable ? find(executable) : NULL;
    if (!graph)
        return;
    tape_driver.cuGraphDestroy(graph->clone);
    *graph = (struct followed){0};
}

void graphs_follow(void *executable, void *graph) {
    graphs_forget(executable);
    struct followed *place = find(NULL);
    if (place && !tape_driver.cuGraphClone(&place->clone, graph))
        place->executable = executable;
}

// Callers built for CUDA 11 pass a struct that ends before `kernel`, and always have a function.
void graphs_change_kernel(void *executable, void *node, const struct cuda_kernel_node *changed) {
    struct followed *graph = find(executable);
    struct cuda_kernel_node whole = {0};
    void *twin;
    memcpy(&whole, changed, changed->function ? offsetof(struct cuda_kernel_node, kernel) : sizeof whole);
    if (!graph || tape_driver.cuGraphNodeFindInClone(&twin, node, graph->clone) ||
        tape_driver.cuGraphKernelNodeSetParams_v2(twin, &whole))
        graphs_forget(executable);
}

static bool succeeded(const char *fault) {
    if (fault)
        writer_refuse("step %zu is in a graph that cannot be read: %s", writer_next_step(), fault);
    return !fault;
}

static void add_kernel(void *node, bool overlaps, struct step_set *preceding) {
    struct cuda_launch_attribute attributes[] = {{CUDA_LAUNCH_OVERLAPS, {overlaps}},
                                                 {.id = CUDA_LAUNCH_COOPERATIVE},
                                                 {.id = CUDA_LAUNCH_CLUSTER},
                                                 {.id = CUDA_LAUNCH_CLUSTER_POLICY},
                                                 {.id = CUDA_LAUNCH_PRIORITY}};
    struct cuda_launch_config config = {.attributes = attributes,
                                        .attribute_count = sizeof attributes / sizeof *attributes};
    struct cuda_kernel_node kernel = {0};
    if (!succeeded(TAPE_CALL(cuGraphKernelNodeGetParams_v2, node, &kernel)))
        return;
    for (unsigned i = 1; i < config.attribute_count; i++)
        tape_driver.cuGraphKernelNodeGetAttribute(node, attributes[i].id, attributes[i].values);
    memcpy(config.grid, kernel.grid, sizeof config.grid);
    memcpy(config.block, kernel.block, sizeof config.block);
    config.shared_bytes = kernel.shared_bytes;
    steps_add_launch(kernel.function ? kernel.function : kernel.kernel, &config, kernel.parameters,
                     kernel.extra, preceding);
}

static void add_fill(void *node, struct step_set *preceding) {
    struct cuda_fill_node fill;
    if (!succeeded(TAPE_CALL(cuGraphMemsetNodeGetParams, node, &fill)))
        return;
    if (fill.height > 1)
        writer_refuse("step %zu is a graph's fill in two dimensions", writer_next_step());
    else
        steps_add_fill(fill.target, fill.value, fill.width, fill.count, preceding);
}

static bool is_plain(const struct cuda_copy_end *end) {
    return end->memory_type != CUDA_ARRAY_MEMORY && !end->y && !end->z;
}

static uint64_t address_of(const struct cuda_copy_end *end) {
    return (end->memory_type == CUDA_HOST_MEMORY ? end->host : end->device) + end->x;
}

static void add_copy(void *node, struct step_set *preceding) {
    struct cuda_copy_node copy;
    if (!succeeded(TAPE_CALL(cuGraphMemcpyNodeGetParams, node, &copy)))
        return;
    if (copy.height > 1 || copy.depth > 1 || !is_plain(&copy.source) || !is_plain(&copy.target))
        writer_refuse("step %zu is a graph's copy in several dimensions", writer_next_step());
    else
        steps_add_copy(address_of(&copy.target), address_of(&copy.source), copy.bytes, preceding);
}

static void unfold(void *graph, struct step_set *preceding);

static void add_node(void *node, bool overlaps, struct step_set *preceding) {
    void *child;
    int type;
    if (!succeeded(TAPE_CALL(cuGraphNodeGetType, node, &type)))
        return;
    if (type == CUDA_NODE_KERNEL)
        add_kernel(node, overlaps, preceding);
    else if (type == CUDA_NODE_FILL)
        add_fill(node, preceding);
    else if (type == CUDA_NODE_COPY)
        add_copy(node, preceding);
    else if (type == CUDA_NODE_GRAPH && succeeded(TAPE_CALL(cuGraphChildGraphNodeGetGraph, node, &child)))
        unfold(child, preceding);
    else if (type == CUDA_NODE_HOST)
        writer_refuse("step %zu is a graph's call of a function on the host", writer_next_step());
    else if (type != CUDA_NODE_EMPTY && type != CUDA_NODE_EVENT_RECORD)
        writer_refuse("step %zu is a graph's node of type %d", writer_next_step(), type);
}

struct outline {
    size_t node_count, edge_count;
    void *nodes[TAPE_MOST_STEPS], *from[MOST_EDGES], *to[MOST_EDGES];
    struct cuda_edge edges[MOST_EDGES];
    struct visit {
        size_t waits_for; // how many edges into it come from nodes that are not yet steps
        bool done, has_plain_edge;
        struct step_set reached;
    } visits[TAPE_MOST_STEPS];
};

static bool read_outline(void *graph, struct outline *outline) {
    if (!succeeded(TAPE_CALL(cuGraphGetNodes, graph, NULL, &outline->node_count)) ||
        !succeeded(TAPE_CALL(cuGraphGetEdges_v2, graph, NULL, NULL, NULL, &outline->edge_count)))
        return false;
    if (outline->node_count > TAPE_MOST_STEPS || outline->edge_count > MOST_EDGES) {
        writer_refuse("it launches a graph of more than %d nodes or %d edges", TAPE_MOST_STEPS, MOST_EDGES);
        return false;
    }
    return outline->node_count &&
           succeeded(TAPE_CALL(cuGraphGetNodes, graph, outline->nodes, &outline->node_count)) &&
           (!outline->edge_count || succeeded(TAPE_CALL(cuGraphGetEdges_v2, graph, outline->from, outline->to,
                                                        outline->edges, &outline->edge_count)));
}

static struct visit *visit_of(struct outline *outline, const void *node) {
    size_t index = 0;
    while (index + 1 < outline->node_count && outline->nodes[index] != node)
        index++;
    return &outline->visits[index];
}

// A graph's first nodes wait for all that came before it, so they do not overlap with that.
static void visit_node(struct outline *outline, size_t index, const struct step_set *before_graph) {
    struct visit *visit = &outline->visits[index];
    bool has_edge = false;
    for (size_t edge = 0; edge < outline->edge_count; edge++)
        has_edge |= outline->to[edge] == outline->nodes[index];
    step_set_join(&visit->reached, before_graph);
    add_node(outline->nodes[index], has_edge && !visit->has_plain_edge, &visit->reached);
    visit->done = true;
    for (size_t edge = 0; edge < outline->edge_count; edge++) {
        if (outline->from[edge] != outline->nodes[index])
            continue;
        struct visit *next = visit_of(outline, outline->to[edge]);
        step_set_join(&next->reached, &visit->reached);
        next->has_plain_edge |= outline->edges[edge].type != CUDA_PROGRAMMATIC_EDGE;
        next->waits_for--;
    }
}

// The driver lists the nodes in no stated order, but a step must come after those that it waits for.
static void visit_nodes(struct outline *outline, struct step_set *preceding) {
    const struct step_set before_graph = *preceding;
    for (size_t edge = 0; edge < outline->edge_count; edge++)
        visit_of(outline, outline->to[edge])->waits_for++;
    for (bool advanced = true; advanced && !writer_refusal();) {
        advanced = false;
        for (size_t i = 0; i < outline->node_count; i++) {
            if (outline->visits[i].done || outline->visits[i].waits_for)
                continue;
            visit_node(outline, i, &before_graph);
            step_set_join(preceding, &outline->visits[i].reached);
            advanced = true;
        }
    }
}

static void unfold(void *graph, struct step_set *preceding) {
    struct outline *outline = calloc(1, sizeof *outline);
    if (!outline)
        writer_refuse("there is no memory to read its graph");
    else if (read_outline(graph, outline))
        visit_nodes(outline, preceding);
    free(outline);
}

void graphs_add_steps(void *executable, struct step_set *preceding) {
    const struct followed *graph = find(executable);
    if (graph)
        unfold(graph->clone, preceding);
    else
        writer_refuse("step %zu launches a graph that allocates memory, or that was changed node by node",
                      writer_next_step());
}
