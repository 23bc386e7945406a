// The registers that give an operator its latency. They follow its logic, so that a synthesis tool
// can retime them into it. They never stall, since the firing has reserved a slot for the token.
module csa_pipeline #(
    parameter int WIDTH = 64,
    parameter int REGISTERS = 1
) (
    input  logic             clock,
    input  logic             reset,
    input  logic             in_valid,
    input  logic [WIDTH-1:0] in_data,
    output logic             out_valid,
    output logic [WIDTH-1:0] out_data,
    // A token is inside.
    output logic             busy
);
  if (REGISTERS == 0) begin : wires
    logic unused;
    assign unused = clock ^ reset;
    assign out_valid = in_valid;
    assign out_data = in_data;
    assign busy = 1'b0;
  end else begin : registers
    logic [REGISTERS-1:0] valid;
    always_ff @(posedge clock) valid <= reset ? '0 : REGISTERS'({valid, in_valid});

    for (genvar i = 0; i < REGISTERS; i++) begin : register
      logic [WIDTH-1:0] data;
      if (i == 0) begin : first
        always_ff @(posedge clock) data <= in_data;
      end else begin : later
        always_ff @(posedge clock) data <= register[i-1].data;
      end
    end

    assign out_valid = valid[REGISTERS-1];
    assign out_data = register[REGISTERS-1].data;
    assign busy = valid != 0;
  end
endmodule
