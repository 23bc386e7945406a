// One output of a switch: passes on the tokens of the input that its configuration selects. A
// switch has one for each track that leaves it, and for each input queue of its PE.
//
// An exported design has fixed routes and no switches. This module is only there to be measured.
//
// Input i has bit or field i of each vector. An input that is not selected is told `ready`, so that
// a switch can AND the answers of all its outputs. A `selection` beyond the inputs selects none.
module csa_switch_mux #(
    parameter int WIDTH = 64,
    parameter int INPUTS = 18
) (
    input  logic                        clock,
    input  logic                        configure,
    input  logic [$clog2(INPUTS+1)-1:0] selection,
    input  logic [          INPUTS-1:0] in_valid,
    output logic [          INPUTS-1:0] in_ready,
    input  logic [    INPUTS*WIDTH-1:0] in_data,
    output logic                        out_valid,
    input  logic                        out_ready,
    output logic [           WIDTH-1:0] out_data
);
  localparam int SELECTION_BITS = $clog2(INPUTS + 1);

  logic [SELECTION_BITS-1:0] selected;
  logic [INPUTS-1:0] is_selected;

  always_ff @(posedge clock) if (configure) selected <= selection;

  for (genvar i = 0; i < INPUTS; i++) begin : decode
    assign is_selected[i] = selected == SELECTION_BITS'(i);
  end

  assign out_valid = |(in_valid & is_selected);
  assign in_ready = ~is_selected | {INPUTS{out_ready}};
  always_comb begin
    out_data = '0;
    for (int i = 0; i < INPUTS; i++) begin
      out_data = out_data | (in_data[WIDTH*i+:WIDTH] & {WIDTH{is_selected[i]}});
    end
  end
endmodule
