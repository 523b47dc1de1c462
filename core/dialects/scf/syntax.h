/* The custom forms of scf's ops. */
#pragma once

#include "core/ir/syntax/parser.h"

void parse_for(Parser *parser, OperationState *state);
void parse_if(Parser *parser, OperationState *state);
void parse_while(Parser *parser, OperationState *state);
void parse_execute_region(Parser *parser, OperationState *state);
void parse_index_switch(Parser *parser, OperationState *state);
void parse_parallel(Parser *parser, OperationState *state);
void parse_reduce(Parser *parser, OperationState *state);

/* All of scf.parallel up to its attributes. The initial values wait for the result types, which once came last. */
ReferenceList parse_parallel_loop(Parser *parser, OperationState *state);
void resolve_initial_values(Parser *parser, OperationState *state, ReferenceList initial, TypeList types);

void print_for(Printer *printer, const Operation *op);
void print_if(Printer *printer, const Operation *op);
void print_while(Printer *printer, const Operation *op);
void print_execute_region(Printer *printer, const Operation *op);
void print_index_switch(Printer *printer, const Operation *op);
void print_parallel(Printer *printer, const Operation *op);
void print_reduce(Printer *printer, const Operation *op);
