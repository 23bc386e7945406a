// Shifts right, and sets the lowest bit of the result if any ones were shifted out.
//
// That bit is the sticky bit: rounding needs to know whether anything was lost, but not how much.
// The count may exceed the width.
module csa_sticky_shift #(
    parameter int WIDTH = 27,
    // More than $clog2(WIDTH).
    parameter int COUNT_BITS = 10
) (
    input  logic [WIDTH-1:0]      value,
    input  logic [COUNT_BITS-1:0] count,
    output logic [WIDTH-1:0]      result
);
  localparam int STAGES = $clog2(WIDTH);
  localparam logic [WIDTH-1:0] ONES = {WIDTH{1'b1}};

  // The count saturates, so that the shifter needs no stages for its upper bits.
  logic [STAGES-1:0] distance;
  assign distance = count[COUNT_BITS-1:STAGES] != '0 ? '1 : count[STAGES-1:0];

  logic [WIDTH-1:0] kept, lost;
  assign kept = value >> distance;
  assign lost = value & ~(ONES << distance);
  assign result = {kept[WIDTH-1:1], kept[0] || lost != '0};
endmodule
