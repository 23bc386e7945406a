// Works out the address of an element, and whether an access to it would raise.
module csa_address #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter bit CHECKS_LENGTH = 0
) (
    input  logic [63:0] base,
    input  logic [63:0] index,
    input  logic [63:0] length,
    // The size of the context's memory, or of the scratchpad.
    input  logic [63:0] limit,
    output logic [63:0] address,
    // The element's bytes within its aligned word.
    output logic [ 7:0] bytes,
    output csa_pkg::fault_t fault
);
  localparam int SIZE = csa_pkg::bytes_of(TYPE);
  localparam logic [63:0] LAST_BYTE = 64'(SIZE) - 64'd1;
  localparam logic [7:0] FIRST_BYTES = 8'hff >> (8 - SIZE);

  logic is_aligned, is_inside;

  assign address = base + (index << $clog2(SIZE));
  assign bytes = FIRST_BYTES << address[2:0];
  assign is_aligned = (address & LAST_BYTE) == 0;
  assign is_inside = (address | LAST_BYTE) < limit;

  always_comb begin
    if (CHECKS_LENGTH && index >= length) fault = csa_pkg::OUT_OF_BOUNDS;
    else if (!is_aligned || !is_inside) fault = csa_pkg::MEMORY_FAULT;
    else fault = csa_pkg::NO_FAULT;
  end
endmodule
