def test_a_flow_is_found_without_its_ending_even_beside_a_folder_of_that_name(folder):
    folder.write("sales/1.csv", "n\n1\n")
    folder.write("sales.flow.yaml", "prepline: 1\nnodes: {a: {type: source, path: sales}}\n")
    assert folder.command("check", "sales").stdout == "No problems in 1 node.\n"
